//! Settings from every source, resolved once.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::file::{self, SettingsFile, USER_FILE};
use super::{
    CommandRules, EmbeddingModel, Env, EvolveSettings, Home, HookRules, ModelSettings, Rules, SandboxSettings,
    ServerSettings, dotenv, home, models,
};
use crate::types::{Effort, Error, Options, Result};

const DEFAULT_TIMEOUT_SECONDS: u64 = 3600;
const DEFAULT_CACHE_GB: f64 = 10.0;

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
    pub effort: Option<Effort>,
    /// Another agent, which does the work of a task in place of the model.
    pub worker: Option<String>,
    pub models: BTreeMap<String, ModelSettings>,
    pub reflections: PathBuf,
    pub sandbox: SandboxSettings,
    pub evolve: EvolveSettings,
    pub embeddings: Option<EmbeddingModel>,
    /// The user's own MCP servers.
    pub servers: BTreeMap<String, ServerSettings>,
    /// The room that idle checkouts may take.
    pub cache_bytes: u64,
    /// Whether commits get the user's `Signed-off-by`. With none, git's `format.signOff` decides.
    pub sign_off: Option<bool>,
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
        let mut sandbox = user.sandbox.unwrap_or_default().settle(options.sandbox, &env, root, own_commands)?;
        if let Some(image) = &checks.prepared_image {
            sandbox.use_image(image);
        }
        warnings.extend(sandbox.missing_paths(root));
        let cache_bytes = (user.cache_gb.unwrap_or(DEFAULT_CACHE_GB) * 1e9) as u64;
        let mut extra = user.checks.extra.unwrap_or_default();
        for check in repo.checks.extra.iter().flatten().chain(&checks.extra) {
            if !extra.contains(check) {
                extra.push(check.clone());
            }
        }
        let unpinned_budget = repo.checks.unpinned_budget.or(user.checks.unpinned_budget);
        let rules = Rules {
            unpinned_seconds: if checks.skips_unpinned { Some(0) } else { unpinned_budget },
            detected_in: checks.detected_in.clone(),
            test: checks.test.clone().or(repo.checks.test).or(user.checks.test),
            extra,
            timeout_seconds: repo.checks.timeout.or(user.checks.timeout).map_or(DEFAULT_TIMEOUT_SECONDS, u64::from),
            setup: checks.setup.clone().or(repo.checks.setup).or(user.checks.setup),
            installs_nothing: checks.prepared_image.is_some()
                || [repo.checks.install, user.checks.install].contains(&Some(false)),
            withheld: None,
            known_failures: repo.checks.known_failures.or(user.checks.known_failures).unwrap_or_default(),
            approval_hook: repo.approval.hook,
            users_approval_hook: user.approval.hook,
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
            effort: models::effort(options.models.effort.as_ref(), &env, user.effort)?,
            worker: models::worker(options, &env, user.worker),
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
            sign_off: user.sign_off,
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
