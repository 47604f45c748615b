//! Settings from every source, resolved once.

mod dotenv;
mod editor;
mod env;
mod evolve;
mod file;
mod home;
mod index;
mod key;
mod listing;
mod mcp;
mod models;
mod sandbox;
mod trust;

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) use dotenv::load as load_dotenv;
pub(crate) use editor::Editor;
pub(crate) use env::Env;
pub(crate) use evolve::EvolveSettings;
pub(crate) use home::Home;
pub(crate) use index::EmbeddingModel;
pub(crate) use key::Key;
pub(crate) use listing::{Entry, Listing};
pub(crate) use mcp::{SERVER_FILES, ServerSettings};
pub(crate) use models::ModelSettings;
pub(crate) use sandbox::SandboxSettings;
pub(crate) use trust::Trust;

use crate::types::{Error, Options, Result};
use file::SettingsFile;

/// The user's settings, as the source of a value.
pub(crate) const USER_FILE: &str = "config.toml";
const DEFAULT_TIMEOUT_SECONDS: u64 = 3600;
const DEFAULT_CACHE_GB: f64 = 10.0;

/// What judges a run. It is fixed at the start, from the user and the base commit, and the journal keeps it.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Rules {
    pub test: Option<String>,
    /// Where `test` was detected: the folder that the run started in, from the root. Other suites may then run too.
    pub detected_in: Option<String>,
    pub extra: Vec<String>,
    pub setup: Option<String>,
    pub timeout_seconds: u64,
    pub known_failures: Vec<String>,
    pub approval_hook: Option<String>,
    pub commands: CommandRules,
    pub hooks: HookRules,
    /// Globs of secret files that the user lets the model and the checks have.
    pub allowed_secret_files: Vec<String>,
    pub withheld: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HookRules {
    pub before_tool: Vec<String>,
    pub after_tool: Vec<String>,
}

/// Rules for the parts of a command, on top of the built-in ones.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CommandRules {
    pub allow: Vec<String>,
    pub ask: Vec<String>,
    pub deny: Vec<String>,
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
    /// The models that take over, in this order, when one fails.
    pub fallbacks: Vec<String>,
    pub models: BTreeMap<String, ModelSettings>,
    pub reflections: PathBuf,
    pub sandbox: SandboxSettings,
    pub evolve: EvolveSettings,
    pub embeddings: Option<EmbeddingModel>,
    /// The user's own MCP servers.
    pub servers: BTreeMap<String, ServerSettings>,
    /// The room that idle checkouts may take.
    pub cache_bytes: u64,
    /// Things that the user should hear about, such as a setting that was passed over.
    pub warnings: Vec<String>,
}

impl Settings {
    pub fn resolve(mut env: Env, options: &Options, root: &Path, files: &RepoFiles) -> Result<Self> {
        let mut warnings = dotenv::load(&mut env, root, files.dotenv_tracked)?;
        let home = Home::locate(&env)?;
        let user = SettingsFile::of_user(&home.config_file())?;
        warnings.extend(file::exposure(&home.config_file(), user.env.keys()));
        env.fill(USER_FILE, user.env.clone());
        let repo = SettingsFile::parse("agent.toml", files.settings.as_deref().unwrap_or_default())?;
        warnings.extend(repo.keys_reserved_for_the_user().map(|key| file::passed_over(key, &home.config_file())));

        let reflections = match (env.get("AGENT_REFLECTIONS"), &repo.reflections, &user.reflections) {
            (Some(folder), ..) => root.join(home::expand(folder)),
            (None, Some(folder), _) => inside(root, folder)?,
            (None, None, Some(folder)) => root.join(home::expand(folder)),
            (None, None, None) => home.reflections(),
        };
        let checks = &options.checks;
        let own_commands = [&checks.test, &checks.setup, &user.checks.test, &user.checks.setup, &user.approval.hook];
        let own_commands =
            own_commands.into_iter().flatten().chain(&checks.extra).chain(user.checks.extra.iter().flatten());
        let own_commands = own_commands.chain(&user.hooks.before_tool).chain(&user.hooks.after_tool);
        let sandbox = user.sandbox.unwrap_or_default().settle(options.sandbox, &env, root, own_commands)?;
        warnings.extend(sandbox.missing_paths(root));
        let cache_bytes = (user.cache_gb.unwrap_or(DEFAULT_CACHE_GB) * 1e9) as u64;
        let extra = repo.checks.extra.or(user.checks.extra).unwrap_or_default();
        let rules = Rules {
            detected_in: checks.detected_in.clone(),
            test: checks.test.clone().or(repo.checks.test).or(user.checks.test),
            extra: extra.into_iter().chain(checks.extra.iter().cloned()).collect(),
            timeout_seconds: repo.checks.timeout.or(user.checks.timeout).map_or(DEFAULT_TIMEOUT_SECONDS, u64::from),
            setup: checks.setup.clone().or(repo.checks.setup).or(user.checks.setup),
            withheld: None,
            known_failures: repo.checks.known_failures.or(user.checks.known_failures).unwrap_or_default(),
            approval_hook: repo.approval.hook.or(user.approval.hook),
            hooks: HookRules {
                before_tool: [user.hooks.before_tool, repo.hooks.before_tool].concat(),
                after_tool: [user.hooks.after_tool, repo.hooks.after_tool].concat(),
            },
            commands: CommandRules {
                allow: user.commands.allow,
                ask: [user.commands.ask, repo.commands.ask].concat(),
                deny: [user.commands.deny, repo.commands.deny].concat(),
            },
            allowed_secret_files: user.secrets.unwrap_or_default().allow_files,
        };
        if rules.test.iter().chain(&rules.extra).any(|command| command.trim().is_empty()) {
            return Err(Error::usage("a test or check command is empty", "give a command, or leave the setting out"));
        }
        let model = options.models.model.clone().or_else(|| env.get("AGENT_MODEL").map(Into::into)).or(user.model);
        let fallbacks = models::fallbacks(&options.models.fallbacks, &env, user.fallback);
        Ok(Self {
            embeddings: EmbeddingModel::chosen(&user.index, &env),
            evolve: EvolveSettings::settle(user.evolve, repo.evolve, &env),
            home,
            env,
            rules,
            model,
            fallbacks,
            models: user.models,
            servers: user.mcp,
            reflections,
            sandbox,
            cache_bytes,
            warnings,
        })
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
