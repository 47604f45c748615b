//! The format that `agent.toml` and `config.toml` share.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde::Deserialize;

use super::known::is_public;
use super::{CommandRules, ModelSettings, SandboxSettings};
use crate::files::read_within;
use crate::types::text::{closest, from_saved, shell_word};
use crate::types::{Effort, Error, Result, limits};

/// The user's settings, as the source of a value.
pub(crate) const USER_FILE: &str = "config.toml";
pub(super) const VERSION: u32 = 1;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct SettingsFile {
    #[serde(rename = "version")]
    _version: Option<u32>,
    pub model: Option<String>,
    pub fallback: Vec<String>,
    pub effort: Option<Effort>,
    pub worker: Option<String>,
    pub models: BTreeMap<String, ModelSettings>,
    pub reflections: Option<String>,
    pub cache_gb: Option<f64>,
    pub sign_off: Option<bool>,
    pub checks: Checks,
    pub hooks: super::HookRules,
    pub evolve: super::EvolveSettings,
    pub index: IndexSettings,
    pub approval: Approval,
    pub commands: CommandRules,
    pub sandbox: Option<SandboxSettings>,
    pub secrets: Option<Secrets>,
    pub mcp: BTreeMap<String, super::ServerSettings>,
    pub env: BTreeMap<String, String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Secrets {
    pub allow_files: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Checks {
    pub test: Option<String>,
    pub extra: Option<Vec<String>>,
    pub setup: Option<String>,
    pub install: Option<bool>,
    pub timeout: Option<NonZeroU64>,
    pub unpinned_budget: Option<u64>,
    pub known_failures: Option<Vec<String>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Approval {
    pub hook: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct IndexSettings {
    pub embeddings: Option<String>,
}

impl SettingsFile {
    pub fn of_user(path: &Path) -> Result<Self> {
        Self::parse(&path.display().to_string(), &read(path)?)
    }

    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        let text = from_saved(bytes);
        let version = text.parse::<toml::Table>().ok().and_then(|table| table.get("version")?.as_integer());
        if let Some(version) = version.filter(|version| *version > VERSION.into()) {
            return Err(Error::newer_format(name, version, VERSION));
        }
        toml::from_str(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let hint = match meant_field(error.message()) {
                Some(key) => format!("did you mean `{key}`?"),
                None => "mend that line; docs/settings.md lists every setting".into(),
            };
            let commit = if name == "agent.toml" { " (the file is read from the base commit)" } else { "" };
            let line = before.matches('\n').count() + 1;
            // The value is not shown, since it may be a key.
            let key = before.rsplit('\n').next().and_then(|start| start.split_once('=')).map(|(key, _)| key.trim());
            let key = key.map(|key| format!(", `{key}`")).unwrap_or_default();
            Error::usage(format!("{name}, line {line}{key}: {}{commit}", error.message().trim()), hint)
        })
    }

    /// The keys that are set here, and that a repository may not set.
    pub fn keys_reserved_for_the_user(&self) -> impl Iterator<Item = &'static str> {
        let keys = [
            ("model", self.model.is_some()),
            ("models", !self.models.is_empty()),
            ("fallback", !self.fallback.is_empty()),
            ("effort", self.effort.is_some()),
            ("worker", self.worker.is_some()),
            ("evolve.repository", self.evolve.repository.is_some()),
            ("evolve.report_to", self.evolve.report_to.is_some()),
            ("index.embeddings", self.index.embeddings.is_some()),
            ("cache_gb", self.cache_gb.is_some()),
            ("sign_off", self.sign_off.is_some()),
            ("commands.allow", !self.commands.allow.is_empty()),
            ("sandbox", self.sandbox.is_some()),
            ("secrets", self.secrets.is_some()),
            ("env", !self.env.is_empty()),
        ];
        keys.into_iter().filter(|(_, is_set)| *is_set).map(|(key, _)| key)
    }
}

/// The field that was likely meant, where serde says: unknown field `wrong`, expected one of `a`, `b`
pub(super) fn meant_field(message: &str) -> Option<&str> {
    let mut quoted = message.strip_prefix("unknown field")?.split('`').skip(1).step_by(2);
    let wrong = quoted.next()?;
    closest(wrong, quoted)
}

/// The test command and the extra checks that an `agent.toml` names.
pub(crate) fn checks_in(bytes: &[u8]) -> Result<Vec<String>> {
    let Checks { test, extra, .. } = SettingsFile::parse("agent.toml", bytes)?.checks;
    Ok(test.into_iter().chain(extra.unwrap_or_default()).collect())
}

/// A missing file is an empty one.
pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    read_within(path, limits::SETTINGS)?.or_else(|error| match error.kind() {
        std::io::ErrorKind::NotFound => Ok(Vec::new()),
        _ => Err(Error::usage(format!("cannot read {}: {error}", path.display()), "check its permissions")),
    })
}

pub(super) fn passed_over(key: &str, user_file: &Path) -> String {
    format!("`{key}` in agent.toml is passed over: only {} may set it", user_file.display())
}

/// A warning, if there is a key among the file's `variables` and others may read it.
pub(super) fn exposure<'a>(path: &Path, mut variables: impl Iterator<Item = &'a String>) -> Option<String> {
    let is_open = path.metadata().is_ok_and(|found| found.permissions().mode() & 0o044 != 0);
    let path = shell_word(&path.to_string_lossy());
    if !is_open || variables.all(|name| is_public(name)) {
        return None;
    }
    Some(format!("config.toml holds keys, and other users may read it. Run: chmod 600 {path}"))
}
