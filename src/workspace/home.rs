//! The `HOME` of one checkout's commands. It leads to the user's toolchains, and has package caches of its own, since
//! a command that could write to the user's would be run by their next build.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::config::SandboxSettings;
use crate::git::remove;
use crate::sandbox::TOOLCHAINS_IN_HOME;
use crate::types::secrets::without_logins;
use crate::types::{Context, Result};

const CACHES: [&str; 7] = [".cache", ".cargo", ".npm", ".m2", ".gradle", "go", "Library"];
/// These name the user's package mirrors.
const SETTINGS: [&str; 5] = [".npmrc", ".yarnrc", ".pip/pip.conf", ".config/pip/pip.conf", ".config/uv/uv.toml"];
const MISE: &str = ".config/mise/config.toml";
const GIT_SETTINGS: &str = "[user]\n\tname = agent\n\temail = agent@users.noreply.github.com\n";

pub(super) struct PrivateHome {
    pub dir: PathBuf,
    /// `None` in a container, which sees nothing of the user's home.
    theirs: Option<PathBuf>,
    /// What the user's `[sandbox]` opens, which should be found under `~` too.
    opened: Vec<PathBuf>,
}

impl PrivateHome {
    pub fn beside(checkout: &Path, settings: &SandboxSettings, is_native: bool) -> Self {
        let environment = |program: &PathBuf| {
            let around = program
                .ancestors()
                .nth(2)
                .filter(|folder| ["pyvenv.cfg", "conda-meta"].iter().any(|mark| folder.join(mark).exists()));
            around.unwrap_or(program).to_owned()
        };
        let opened = settings
            .programs
            .iter()
            .map(environment)
            .chain([&settings.read[..], &settings.write[..]].concat())
            .collect();
        Self { dir: checkout.with_extension("home"), theirs: dirs::home_dir().filter(|_| is_native), opened }
    }

    pub fn redirect(&self, env: &mut BTreeMap<String, OsString>) {
        env.insert("HOME".into(), self.dir.clone().into());
        let Some(theirs) = &self.theirs else { return };
        if theirs.join(".pyenv").is_dir() || env.contains_key("PYENV_ROOT") {
            // After an install, pyenv's pip fails unless it can rewrite the user's shims. This function stands in for that.
            env.insert("BASH_FUNC_pyenv-rehash%%".into(), "() { :; }".into());
        }
        let first = |name: &str| std::env::split_paths(env.get(name)?).next();
        let modules = first("GOMODCACHE").or(first("GOPATH").map(|path| path.join("pkg/mod")));
        let downloads = modules.unwrap_or(theirs.join("go/pkg/mod")).join("cache/download");
        if let Some(cache) = url::Url::from_file_path(&downloads).ok().filter(|_| downloads.is_dir()) {
            env.insert("GOPROXY".into(), format!("{cache},https://proxy.golang.org,direct").into());
        }
        let folders = env.get("PATH").into_iter().flat_map(std::env::split_paths);
        if let Ok(path) = std::env::join_paths(folders.chain([self.dir.join(".local/bin")])) {
            env.insert("PATH".into(), path);
        }
        let own =
            [("CARGO_HOME", ".cargo"), ("GOPATH", "go"), ("GOMODCACHE", "go/pkg/mod"), ("GRADLE_USER_HOME", ".gradle")];
        env.extend(own.map(|(name, folder)| (name.into(), self.dir.join(folder).into())));
        // Java takes the home from the user database, not from HOME. Maven splits its variable at every space,
        // and Java announces its own in the output.
        let (name, option) = match self.dir.to_string_lossy() {
            dir if dir.contains(char::is_whitespace) => ("JAVA_TOOL_OPTIONS", format!(" \"-Duser.home={dir}\"")),
            dir => ("MAVEN_OPTS", format!(" -Duser.home={dir}")),
        };
        env.entry(name.into()).or_default().push(option);
        let gradle = Some(theirs.join(".gradle/caches")).filter(|caches| caches.is_dir());
        env.extend(gradle.map(|caches| ("GRADLE_RO_DEP_CACHE".into(), caches.into())));
    }

    /// Removes what commands left, but for caches and what set-up made.
    pub fn tidy(&self) -> Result<()> {
        let kept = fs::read_to_string(self.list_of_kept()).unwrap_or_default();
        let tidy = || {
            fs::create_dir_all(&self.dir)?;
            for name in self.names().filter(|name| !CACHES.contains(&&**name) && !kept.lines().any(|line| line == name))
            {
                remove(&self.dir.join(name))?;
            }
            fs::write(self.place(".gitconfig")?, GIT_SETTINGS)?;
            self.theirs.as_deref().map_or(Ok(()), |theirs| self.furnish(theirs))
        };
        tidy().context(format!("prepare {}", self.dir.display()))
    }

    /// When each entry that is no cache last changed.
    pub fn names_and_times(&self) -> BTreeMap<String, Option<std::time::SystemTime>> {
        let newest = |name: &str| {
            let entries =
                ignore::WalkBuilder::new(self.dir.join(name)).standard_filters(false).max_depth(Some(5)).build();
            entries.flatten().filter_map(|entry| entry.metadata().ok()?.modified().ok()).max()
        };
        self.names().filter(|name| !CACHES.contains(&&**name)).map(|name| (name.clone(), newest(&name))).collect()
    }

    /// Notes what has changed since `before` as the work of set-up.
    pub fn keep_changes(&self, before: &BTreeMap<String, Option<std::time::SystemTime>>) -> Result<()> {
        let mut kept = fs::read_to_string(self.list_of_kept()).unwrap_or_default();
        for (name, time) in self.names_and_times() {
            if before.get(&name) != Some(&time) && !kept.lines().any(|line| line == name) {
                kept += &format!("{name}\n");
            }
        }
        fs::write(self.list_of_kept(), kept).context("note what set-up made")
    }

    fn list_of_kept(&self) -> PathBuf {
        self.dir.with_extension("kept")
    }

    fn names(&self) -> impl Iterator<Item = String> {
        let entries = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned())
    }

    fn furnish(&self, theirs: &Path) -> io::Result<()> {
        for name in SETTINGS {
            if let Ok(text) = fs::read_to_string(theirs.join(name)) {
                fs::write(self.place(name)?, without_logins(&text))?;
            }
        }
        // Its other tables may hold variables with secrets.
        let mise = fs::read_to_string(theirs.join(MISE)).ok().and_then(|text| text.parse::<toml::Table>().ok());
        if let Some(mut settings) = mise {
            settings.retain(|table, _| table == "tools");
            fs::write(self.place(MISE)?, settings.to_string())?;
        }
        remove(&self.place(".cargo/config")?)?;
        fs::write(self.place(".cargo/config.toml")?, super::cargo::settings_without_logins())?;
        // `pip install --user` needs a folder to write to, so the user's packages are chained to one.
        for python in fs::read_dir(theirs.join(".local/lib")).into_iter().flatten().flatten() {
            let packages = Path::new(".local/lib").join(python.file_name()).join("site-packages");
            if theirs.join(&packages).is_dir() {
                let chain =
                    format!("import site; site.addsitedir({})\n", json!(theirs.join(&packages).to_string_lossy()));
                fs::write(self.place(packages.join("user.pth"))?, chain)?;
            }
        }
        let opened = self.opened.iter().filter_map(|path| path.strip_prefix(theirs).ok());
        for name in TOOLCHAINS_IN_HOME.split_whitespace().map(Path::new).chain(opened) {
            if theirs.join(name).exists() && name.iter().all(|part| part != "..") && name.file_name().is_some() {
                symlink(theirs.join(name), self.place(name)?)?;
            }
        }
        Ok(())
    }

    /// Clears the way for a new file. A command may have left a link anywhere on it.
    pub fn place(&self, name: impl AsRef<Path>) -> io::Result<PathBuf> {
        let (mut path, mut parts) = (self.dir.clone(), name.as_ref().iter().peekable());
        while let Some(part) = parts.next() {
            path.push(part);
            if parts.peek().is_none() {
                remove(&path)?;
            } else if !path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
                remove(&path).and_then(|()| fs::create_dir(&path))?;
            }
        }
        Ok(path)
    }
}
