//! What a hook would find under git, and the sandbox hides: the user's settings, variables and files. A hook that
//! misses its rules passes everything. It may run the model's code too, so it gets no credential.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::hook_files::{is_installed, named_files};
use super::hook_variables::{values_read_by, variables_for};
use crate::config::SandboxSettings;
use crate::ecosystem::package_names;
use crate::files::read_within;
use crate::git::{HookSettings, Repo};
use crate::sandbox::credentials_in_home;
use crate::types::secret_files::is_secret_file;
use crate::types::secrets::holds_credential;
use crate::types::text::is_listed;
use crate::types::{Error, Result, limits};
use crate::workspace::LentFile;

const MOST_FILES: usize = 200;

#[derive(Default)]
pub(super) struct HookNeeds {
    pub settings: HookSettings,
    pub variables: BTreeMap<String, OsString>,
    pub in_home: Vec<LentFile>,
    pub in_checkout: Vec<LentFile>,
    /// The same files, where they are.
    pub readable: Vec<PathBuf>,
}

/// A script of the hook's, or a value that it may read.
pub(super) struct HookText {
    pub text: String,
    /// Such a text opens nothing outside the repository, which never loosens the sandbox.
    pub is_tracked: bool,
}

pub(super) struct HookPlace<'a> {
    pub name: &'a str,
    pub folder: &'a Path,
    pub repo: &'a Repo,
    pub sandbox: &'a SandboxSettings,
}

impl HookNeeds {
    pub fn find(hook: &HookPlace<'_>, mut unread: Vec<HookText>) -> Result<Self> {
        let mut needs = Self { settings: hook.repo.hook_settings()?, ..Self::default() };
        let mut scripts: String = unread.iter().flat_map(|script| [&script.text, "\n"]).collect();
        let values = values_read_by(&scripts).chain(needs.settings.values.clone());
        unread.extend(values.map(|text| HookText { text, is_tracked: false }));
        let mut seen = BTreeSet::new();
        // The user's own texts come first, since they may open more.
        unread.sort_by_key(|one| !one.is_tracked);
        while let Some(naming) = unread.pop() {
            for file in named_files(&naming.text, hook.folder, hook.repo) {
                if seen.len() == MOST_FILES || !seen.insert(file.clone()) {
                    continue;
                }
                let found = needs.take(&file, &naming, hook)?;
                if let Some(script) = found.filter(|found| is_script(&file, &found.text, hook)) {
                    scripts.extend([&script.text, "\n"]);
                    unread.insert(if script.is_tracked { 0 } else { unread.len() }, script);
                }
            }
        }
        let lower_case = scripts.to_lowercase();
        if let Some(key) = needs.settings.withheld.iter().find(|key| lower_case.contains(&key.to_lowercase())) {
            return Err(Error::usage(
                format!(
                    "the {} hook reads the git setting {key}, which looks like a secret and is kept from it",
                    hook.name
                ),
                "have the hook read a variable, and name that in `sandbox.env`",
            ));
        }
        needs.variables = variables_for(hook.name, &scripts, &hook.sandbox.env)?;
        Ok(needs)
    }

    /// Lends `file` unless the checkout has it, and gives its text. A file is lent whole or the run is refused, since
    /// a scanner's rules look much like what it scans for.
    fn take(&mut self, file: &Path, naming: &HookText, hook: &HookPlace<'_>) -> Result<Option<HookText>> {
        let repo = hook.repo;
        let is_opened = hook.sandbox.read.iter().any(|path| file.starts_with(path));
        if is_installed(file) || is_gits_own(file, repo) || (is_for_credentials(file) && !is_opened) {
            return Ok(None);
        }
        let (Ok(Ok(content)), Ok(found)) = (read_within(file, limits::SETTINGS), file.metadata()) else {
            return Ok(None);
        };
        let text = String::from_utf8(content.clone()).unwrap_or_default();
        let in_git = file.strip_prefix(&repo.common_dir).ok().map(|path| Path::new(".git").join(path));
        let in_tree = file.strip_prefix(&repo.root).ok().filter(|_| in_git.is_none());
        if let Some(path) = in_tree
            && repo.tracks(&path.to_string_lossy()).unwrap_or(true)
        {
            return Ok(Some(HookText { text, is_tracked: true }));
        }

        let in_checkout = in_git.or(in_tree.map(Into::into));
        let refusal = |why: &str| {
            let cause = format!("the {} hook names {}, which is kept from it since {why}", hook.name, file.display());
            Err(Error::usage(cause, "name that file in `sandbox.read`"))
        };
        if !is_opened && !file.starts_with(hook.folder) {
            if naming.is_tracked && in_checkout.is_none() {
                return refusal("a repository cannot open your files");
            }
            if holds_credential(&text) {
                return refusal("it seems to hold a credential");
            }
        }
        let lent = |path: PathBuf| LentFile { path, content: content.clone(), permissions: found.permissions() };
        self.in_checkout.extend(in_checkout.map(lent));
        self.in_home.extend(dirs::home_dir().and_then(|home| Some(lent(file.strip_prefix(home).ok()?.into()))));
        self.readable.push(file.into());
        Ok(Some(HookText { text, is_tracked: false }))
    }
}

fn is_script(file: &Path, text: &str, hook: &HookPlace<'_>) -> bool {
    let is_named_so = file.extension().is_some_and(|end| is_listed("sh bash py js mjs cjs", &end.to_string_lossy()));
    text.starts_with("#!") || is_named_so || (file.starts_with(hook.folder) && hook.folder != hook.repo.root)
}

/// Hooks name these to keep them out of commits. Commands have the package managers' settings, without logins.
fn is_for_credentials(file: &Path) -> bool {
    let mut known = credentials_in_home().chain(package_names(|names| names.settings));
    is_secret_file(file) || known.any(|name| file.ancestors().any(|path| path.ends_with(name)))
}

fn is_gits_own(file: &Path, repo: &Repo) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    file.parent().is_some_and(|folder| folder == repo.common_dir || folder == repo.git_dir)
        && is_listed("config config.worktree index HEAD packed-refs", &name)
}
