//! Settings from every source, resolved once.

mod dotenv;
mod env;
mod file;
mod home;

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) use dotenv::load as load_dotenv;
pub(crate) use env::Env;
pub(crate) use home::Home;

use crate::types::{Error, Options, Result};
use file::SettingsFile;

const DEFAULT_TIMEOUT_SECONDS: u64 = 3600;

/// What judges a run. It is fixed at the start, from the user and the base commit, and the journal keeps it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Rules {
    pub test: Option<String>,
    pub extra: Vec<String>,
    pub setup: Option<String>,
    pub timeout_seconds: u64,
    pub known_failures: Vec<String>,
    pub approval_hook: Option<String>,
}

/// The settings files that a repository has.
#[derive(Default)]
pub(crate) struct RepoFiles {
    /// `agent.toml`, as it is in the base commit.
    pub settings: Option<Vec<u8>>,
    /// Whether git tracks `.env`, which makes it the repository's and not the user's.
    pub dotenv_tracked: bool,
}

pub(crate) struct Settings {
    pub home: Home,
    pub env: Env,
    pub rules: Rules,
    pub model: Option<String>,
    pub reflections: PathBuf,
    /// Things that the user should hear about, such as a setting that was passed over.
    pub warnings: Vec<String>,
}

impl Settings {
    pub fn resolve(mut env: Env, options: &Options, root: &Path, files: &RepoFiles) -> Result<Self> {
        let mut warnings = dotenv::load(&mut env, root, files.dotenv_tracked)?;
        let home = Home::locate(&env)?;
        let user = SettingsFile::of_user(&home.config_file())?;
        let repo = SettingsFile::parse("agent.toml", files.settings.as_deref().unwrap_or_default())?;
        warnings.extend(repo.keys_reserved_for_the_user().map(|key| {
            format!("`{key}` in agent.toml is passed over: only {} may set it", home.config_file().display())
        }));

        let reflections = match (env.get("AGENT_REFLECTIONS"), &repo.reflections, &user.reflections) {
            (Some(folder), ..) => root.join(home::expand(folder)),
            (None, Some(folder), _) => inside(root, folder)?,
            (None, None, Some(folder)) => root.join(home::expand(folder)),
            (None, None, None) => home.reflections(),
        };
        let extra = repo.checks.extra.or(user.checks.extra).unwrap_or_default();
        let rules = Rules {
            test: options.test.clone().or(repo.checks.test).or(user.checks.test),
            extra: extra.into_iter().chain(options.checks.iter().cloned()).collect(),
            timeout_seconds: repo.checks.timeout.or(user.checks.timeout).map_or(DEFAULT_TIMEOUT_SECONDS, u64::from),
            setup: repo.checks.setup.or(user.checks.setup),
            known_failures: repo.checks.known_failures.or(user.checks.known_failures).unwrap_or_default(),
            approval_hook: repo.approval.hook.or(user.approval.hook),
        };
        if rules.test.iter().chain(&rules.extra).any(|command| command.trim().is_empty()) {
            return Err(Error::usage("a test or check command is empty", "give a command, or leave the setting out"));
        }
        let model = options.model.clone().or_else(|| env.get("AGENT_MODEL").map(Into::into)).or(user.model);
        Ok(Self { home, env, rules, model, reflections, warnings })
    }
}

/// A folder that the repository names, which must not lead out of it.
fn inside(root: &Path, folder: &str) -> Result<PathBuf> {
    let path = root.join(folder);
    let plain = Path::new(folder).components().all(|part| match part {
        Component::Normal(name) => !name.eq_ignore_ascii_case(".git"),
        other => other == Component::CurDir,
    });
    if plain && !path.ancestors().take_while(|part| *part != root).any(Path::is_symlink) {
        return Ok(path);
    }
    Err(Error::usage(
        format!("`reflections = \"{folder}\"` in agent.toml leads out of the repository"),
        "name a folder inside it, or set `reflections` in your own config.toml",
    ))
}
