//! The `HOME` of one checkout's commands. It leads to the user's toolchains. In a sandbox it has package caches of its
//! own, since a command that could write to the user's would be run by their next build.

use std::collections::BTreeMap;
use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::dependencies::is_environment;
use super::files::{stamp, walk_inside};
use crate::config::SandboxSettings;
use crate::ecosystem::packages::{HomeFile, Homes, Packages, Patterns, Variables, home_beside};
use crate::ecosystem::{all_packages, package_names};
use crate::git::remove;
use crate::sandbox::{Backend, credentials_in_home};
use crate::types::secrets::{toml_without_logins, without_logins};
use crate::types::{Context, Result};

const GIT_SETTINGS: &str = "[user]\n\tname = agent\n\temail = agent@users.noreply.github.com\n";

/// Files and folders with their stamps, by their paths from the home.
pub(super) type HomeStamps = BTreeMap<String, u64>;

/// A copy of one of the user's files.
pub(crate) struct LentFile {
    /// From the folder that it is lent to.
    pub path: PathBuf,
    pub content: Vec<u8>,
    pub permissions: Permissions,
}

pub(super) struct PrivateHome {
    pub dir: PathBuf,
    /// `None` in a container, which sees nothing of the user's home.
    homes: Option<Homes>,
    /// What the user's `[sandbox]` opens, which should be found under `~` too.
    opened: Vec<PathBuf>,
    caches: Patterns,
}

impl PrivateHome {
    pub fn beside(checkout: &Path, settings: &SandboxSettings, backend: &Backend) -> Self {
        let dir = home_beside(checkout);
        let mut opened = [&settings.read[..], &settings.write[..]].concat();
        for program in &settings.programs {
            let environment = program.ancestors().nth(2).filter(|folder| is_environment(folder));
            opened.push(environment.unwrap_or(program).into());
        }
        let users = if matches!(backend, Backend::Container { .. }) { None } else { dirs::home_dir() };
        let homes = users.map(|users| Homes { private: dir.clone(), users, is_sandboxed: *backend != Backend::None });
        Self { dir, homes, opened, caches: package_names(|names| names.caches).collect() }
    }

    pub fn redirect(&self, env: &mut Variables) {
        env.insert("HOME".into(), self.dir.clone().into());
        let Some(homes) = &self.homes else { return };
        let folders = env.get("PATH").into_iter().flat_map(std::env::split_paths);
        if let Ok(path) = std::env::join_paths(folders.chain([self.dir.join(".local/bin")])) {
            env.insert("PATH".into(), path);
        }
        for packages in all_packages() {
            packages.set_home_variables(homes, env);
        }
    }

    /// Removes all but the caches and what set-up `made`. Says whether all of that is as set-up left it.
    pub fn reset(&self, made: &HomeStamps) -> Result<bool> {
        let mut intact = 0;
        let mut strays = Vec::new();
        self.visit(|path, found| {
            if made.get(path) == Some(&stamp(found)) {
                intact += 1;
            } else if !found.is_dir() || !self.caches.is_match_inside(path) {
                strays.push(self.dir.join(path));
                return false;
            }
            true
        });
        let renew = || {
            fs::create_dir_all(&self.dir)?;
            strays.iter().try_for_each(|path| remove(path))?;
            self.link_opened()?;
            self.files().into_iter().try_for_each(|file| self.add(file))
        };
        renew().context(format!("prepare {}", self.dir.display()))?;
        Ok(intact == made.len())
    }

    /// Removes from the caches what other trees have built, as `mvn install` does. Links lead to the user's, which stay.
    pub fn remove_built_packages(&self) -> Result<()> {
        let mut built = Vec::new();
        for (cache, mark) in all_packages().filter_map(|packages| packages.names().built_into_cache) {
            walk_inside(&self.dir, |path, _| {
                let path = Path::new(path);
                if path.starts_with(cache) && path.ends_with(mark) {
                    built.extend(path.parent().map(|folder| self.dir.join(folder)));
                }
                path.starts_with(cache) || Path::new(cache).starts_with(path)
            });
        }
        built.iter().try_for_each(|folder| remove(folder)).context(format!("clean {}", self.dir.display()))
    }

    /// All that set-up could have made.
    pub fn stamps(&self) -> HomeStamps {
        let tool_state: Patterns = package_names(|names| names.tool_state).collect();
        let mut stamps = HomeStamps::new();
        self.visit(|path, found| !tool_state.is_match(path) && stamps.insert(path.into(), stamp(found)).is_none());
        stamps
    }

    /// The files that are new or changed since `before`, and all folders.
    pub fn made_since(&self, before: &HomeStamps) -> HomeStamps {
        let mut made = self.stamps();
        let is_folder = |path: &str| self.dir.join(path).symlink_metadata().is_ok_and(|found| found.is_dir());
        made.retain(|path, stamp| before.get(path) != Some(stamp) || is_folder(path));
        made
    }

    /// Lets commands find the packages of `lockfile` that the user has.
    pub fn add_cached_packages(&self, packages: &dyn Packages, lockfile: &str) -> Result<()> {
        let Some(homes) = self.homes.as_ref().filter(|homes| homes.is_sandboxed) else { return Ok(()) };
        let mut files = packages.cached_packages(homes, lockfile).into_iter();
        files.try_for_each(|file| self.add(file)).context("link to the packages in your cache")
    }

    /// Lasts until the next reset.
    pub fn copy_in(&self, path: &str, from: PathBuf) -> Result<()> {
        self.add(HomeFile::Copy { path: path.into(), from }).context(format!("copy {path} to a private home"))
    }

    /// The text of the settings that commands get.
    pub fn settings(&self) -> Vec<String> {
        let text_of = |file| if let HomeFile::Text { text, .. } = file { Some(text) } else { None };
        self.files().into_iter().filter_map(text_of).collect()
    }

    /// Lasts until the next reset. Without a sandbox, commands have the user's settings already.
    pub fn set_git_settings(&self, text: &str) -> io::Result<()> {
        if self.homes.as_ref().is_some_and(|homes| !homes.is_sandboxed) {
            return Ok(());
        }
        let place = self.dir.join(".gitconfig");
        remove(&place).and_then(|()| fs::write(place, format!("{GIT_SETTINGS}{text}")))
    }

    /// Visits all but the caches.
    fn visit(&self, mut visit: impl FnMut(&str, &Metadata) -> bool) {
        walk_inside(&self.dir, |path, found| {
            let is_cache = found.is_dir() && self.caches.is_match(path);
            !is_cache && visit(path, found)
        });
    }

    fn files(&self) -> Vec<HomeFile> {
        let git_settings = |text: String| HomeFile::Text { path: ".gitconfig".into(), text };
        let Some(homes) = &self.homes else { return vec![git_settings(GIT_SETTINGS.into())] };
        let mut files: Vec<_> = all_packages().flat_map(|packages| packages.home_files(homes)).collect();
        let mut linked: Vec<&Path> = package_names(|names| names.toolchains).map(Path::new).collect();
        if homes.is_sandboxed {
            files.push(git_settings(GIT_SETTINGS.into()));
            for name in package_names(|names| names.settings) {
                if let Ok(text) = fs::read_to_string(chosen_file(name).unwrap_or(homes.users.join(name))) {
                    let text = match text.parse() {
                        Ok(table) if name.ends_with(".toml") => toml_without_logins(table).to_string(),
                        _ => without_logins(&text),
                    };
                    files.push(HomeFile::Text { path: name.into(), text });
                }
            }
        } else {
            let users = json!(homes.users.join(".gitconfig").to_string_lossy());
            files.push(git_settings(format!("{GIT_SETTINGS}[include]\n\tpath = {users}\n")));
            let shared = package_names(|names| names.settings).chain(package_names(|names| names.caches));
            linked.extend(shared.chain(credentials_in_home()).map(Path::new));
        }
        files.extend(
            linked.into_iter().map(|path| HomeFile::Link { path: path.into(), target: homes.users.join(path) }),
        );
        files
    }

    /// These win over caches and settings.
    fn link_opened(&self) -> io::Result<()> {
        let Some(homes) = &self.homes else { return Ok(()) };
        for target in self.opened.iter().filter(|target| target.exists()) {
            let Ok(path) = target.strip_prefix(&homes.users) else { continue };
            if path.file_name().is_some() && path.iter().all(|name| name != "..") && make_folders_for(&self.dir, path)?
            {
                remove(&self.dir.join(path))?;
                symlink(target, self.dir.join(path))?;
            }
        }
        Ok(())
    }

    fn add(&self, file: HomeFile) -> io::Result<()> {
        let (HomeFile::Text { path, .. } | HomeFile::Link { path, .. } | HomeFile::Copy { path, .. }) = &file;
        if let HomeFile::Link { target: source, .. } | HomeFile::Copy { from: source, .. } = &file
            && !source.exists()
        {
            return Ok(());
        }
        let place = self.dir.join(path);
        if !make_folders_for(&self.dir, path)? || place.symlink_metadata().is_ok() {
            return Ok(());
        }
        match file {
            HomeFile::Text { text, .. } => fs::write(place, text),
            HomeFile::Link { target, .. } => symlink(target, place),
            HomeFile::Copy { from, .. } => fs::copy(from, place).map(drop),
        }
    }
}

impl LentFile {
    /// Does nothing if something is in its place.
    pub fn put_in(&self, folder: &Path) -> io::Result<()> {
        let place = folder.join(&self.path);
        if !make_folders_for(folder, &self.path)? || place.symlink_metadata().is_ok() {
            return Ok(());
        }
        fs::write(&place, &self.content).and_then(|()| fs::set_permissions(&place, self.permissions.clone()))
    }
}

/// The file that a variable of the user's puts in the place of the settings `name`.
fn chosen_file(name: &str) -> Option<PathBuf> {
    let mut pairs = package_names(|names| names.settings_variables).filter_map(|pair| pair.split_once('='));
    let (variable, _) = pairs.find(|(_, file)| *file == name)?;
    std::env::var_os(variable).or_else(|| std::env::var_os(variable.to_lowercase())).map(Into::into)
}

/// False if a link on the way leads elsewhere.
fn make_folders_for(root: &Path, path: &Path) -> io::Result<bool> {
    let mut folder = root.to_owned();
    for name in path.parent().into_iter().flatten() {
        folder.push(name);
        match folder.symlink_metadata() {
            Ok(found) if found.is_dir() => {}
            Ok(_) => return Ok(false),
            Err(_) => fs::create_dir(&folder)?,
        }
    }
    Ok(true)
}
