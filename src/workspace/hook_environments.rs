//! The environments that the pre-commit framework installs for its hooks. They are made from the base's configuration,
//! in a folder that hooks can read and not write.

use std::fs;
use std::path::{Path, PathBuf};

use super::dependencies::is_environment;
use super::steps::{Purpose, Step};
use crate::files::read_within;
use crate::git::{Repo, remove};
use crate::types::text::{from_saved, shell_word};
use crate::types::{Context, Result, limits};

pub(crate) const PRE_COMMIT_SETTINGS: &str = ".pre-commit-config.yaml";
/// It says where each hook's repository and environments lie, so a copy of it lends them all.
pub(super) const DATABASE_IN_HOME: &str = ".cache/pre-commit/db.db";

pub(super) struct HookEnvironments {
    pub folder: PathBuf,
}

impl HookEnvironments {
    pub fn is_made_for(&self, key: &str) -> bool {
        fs::read_to_string(self.folder.with_extension("key")).is_ok_and(|known| known == key)
    }

    pub fn note_made_for(&self, key: &str) -> Result<()> {
        fs::write(self.folder.with_extension("key"), key).context("note the hooks' environments")
    }

    /// Ours, or else the user's.
    pub fn database(&self) -> Option<PathBuf> {
        let own = self.folder.join("db.db");
        if own.symlink_metadata().is_ok_and(|found| found.is_file()) { Some(own) } else { users_database() }
    }

    /// Empties the folder, and gives the command that fills it. `python` has the framework, if `PATH` has not. In a
    /// sandbox the user's own environments are tried first, since their repositories may need a login.
    pub fn renewal(&self, python: Option<&str>, is_sandboxed: bool) -> Result<Step> {
        let clear = || {
            remove(&self.folder.with_extension("key"))?;
            remove(&self.folder)?;
            fs::create_dir_all(&self.folder)
        };
        clear().context(format!("create {}", self.folder.display()))?;
        let python = python.unwrap_or("/");
        let mut script = format!(
            "export PRE_COMMIT_HOME={}\n\
             install() {{ if [ -f {python} ]; then {python} -mpre_commit install-hooks; else pre-commit install-hooks; fi; }}\n",
            shell_word(&self.folder.to_string_lossy())
        );
        if is_sandboxed && let Some(database) = users_database() {
            let database = shell_word(&database.to_string_lossy());
            script += &format!("cp {database} \"$PRE_COMMIT_HOME\" && install >/dev/null 2>&1 && exit\n");
            script += "rm -f \"$PRE_COMMIT_HOME/db.db\"\n";
        }
        let title = "Installing the environments of the pre-commit hooks".into();
        Ok(Step { script: script + "install", ..Step::of(Purpose::Install, title, "pre-commit install-hooks") })
    }
}

fn users_database() -> Option<PathBuf> {
    Some(dirs::home_dir()?.join(DATABASE_IN_HOME)).filter(|file| file.is_file())
}

/// The programs that the installer of a hook has named in it by their whole paths: the Python that has the pre-commit
/// framework, or lefthook. No repository can write these hooks.
pub(crate) fn programs_of_hooks(repo: &Repo) -> Vec<PathBuf> {
    let mut programs = Vec::new();
    for name in ["pre-commit", "pre-push"] {
        let Ok(Ok(bytes)) = read_within(&repo.common_dir.join("hooks").join(name), limits::SETTINGS) else { continue };
        if repo.common_dir.join("hooks").join(name).is_symlink() {
            continue;
        }
        let text = from_saved(&bytes);
        let words = text.lines().filter_map(shlex::split).flatten();
        let paths = words.map(|word| PathBuf::from(word.trim_start_matches("INSTALL_PYTHON=")));
        let is_tool = |path: &Path| path.ends_with("lefthook") || path.ancestors().nth(2).is_some_and(is_environment);
        programs.extend(paths.filter(|path| path.is_absolute() && !path.starts_with(&repo.root) && is_tool(path)));
    }
    programs
}
