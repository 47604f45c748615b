//! Each setting's value in effect, and its source. Unlike [`super::Settings`], this can be had from a faulty file.

use std::path::{Path, PathBuf};

use serde::Serialize;
use toml::{Table, Value};
use url::Url;

use super::file::{self, SettingsFile};
use super::known::{SETTINGS, VARIABLES, is_public};
use super::{Env, Home, Key, RepoFiles, USER_FILE, dotenv};
use crate::types::Result;
use crate::types::text::from_saved;

/// The guards to which a repository adds.
const JOINED: [&str; 6] =
    ["commands.ask", "commands.deny", "checks.extra", "approval.hook", "hooks.before_tool", "hooks.after_tool"];

#[derive(Serialize)]
pub(crate) struct Entry {
    pub key: String,
    /// `None` when it is not set, or hidden.
    pub value: Option<Value>,
    /// It is set, and may be a key.
    pub hidden: bool,
    pub source: Option<&'static str>,
}

pub(crate) struct Listing {
    pub file: PathBuf,
    pub warnings: Vec<String>,
    env: Env,
    user: Vec<(Key, Value)>,
    repo: Vec<(Key, Value)>,
}

impl Listing {
    pub fn read(mut env: Env, root: &Path, files: &RepoFiles) -> Result<Self> {
        let mut warnings =
            dotenv::load(&mut env, root, files.dotenv_tracked).unwrap_or_else(|error| vec![error.to_string()]);
        let file = Home::locate(&env)?.config_file();
        let bytes = file::read(&file)?;
        let user = values(&bytes);
        let stored = user.iter().filter_map(|(key, value)| Some((key.variable()?.into(), value.as_str()?.into())));
        let stored: Vec<(String, String)> = stored.collect();
        warnings.extend(file::exposure(&file, stored.iter().map(|(name, _)| name)));
        env.fill(USER_FILE, stored);
        warnings.extend(SettingsFile::parse(&file.display().to_string(), &bytes).err().map(|error| error.to_string()));

        let bytes = files.settings.as_deref().unwrap_or_default();
        let mut repo = Vec::new();
        match SettingsFile::parse("agent.toml", bytes) {
            Ok(settings) => {
                repo = values(bytes);
                for reserved in settings.keys_reserved_for_the_user() {
                    warnings.push(file::passed_over(reserved, &file));
                    repo.retain(|(key, _)| !format!("{key}.").starts_with(&format!("{reserved}.")));
                }
            }
            Err(error) => warnings.push(error.to_string()),
        }
        Ok(Self { file, warnings, env, user, repo })
    }

    /// All that has a value.
    pub fn entries(&self) -> Vec<Entry> {
        let settings = SETTINGS.iter().filter_map(|known| Key::parse(known.name).ok());
        let written = self.repo.iter().chain(&self.user).map(|(key, _)| key.clone());
        let mut entries: Vec<Entry> = Vec::new();
        for key in settings.chain(written).chain(VARIABLES.iter().map(|name| Key::of_variable(name))) {
            let entry = self.get(&key);
            if entry.source.is_some() && entries.iter().all(|other| other.key != entry.key) {
                entries.push(entry);
            }
        }
        entries.sort_by_key(|entry| entry.key.starts_with("env."));
        entries
    }

    pub fn get(&self, key: &Key) -> Entry {
        let (value, source) = self.effective(key).unzip();
        let value = match key.variable() {
            Some(name) if !is_public(name) => None,
            Some(name) if ["_URL", "_HOST", "_ENDPOINT"].iter().any(|end| name.ends_with(end)) => {
                value.as_ref().and_then(bare_address)
            }
            // A server's variables and headers usually are keys.
            None if key.tables.len() > 2 && key.tables[0] == "mcp" => None,
            None if key.tables.len() == 2 && key.leaf == "url" => value.as_ref().and_then(bare_address),
            // A misplaced `api_key = …` is still a key.
            None if key.check().is_err() || key.to_string() == "env" => None,
            _ => value,
        };
        Entry { key: key.to_string(), hidden: source.is_some() && value.is_none(), value, source }
    }

    fn effective(&self, key: &Key) -> Option<(Value, &'static str)> {
        let known = key.known();
        let variable = key.variable().or(known.and_then(|known| known.variable));
        if let Some((value, source)) = variable.and_then(|name| self.env.get(name).zip(self.env.source(name))) {
            return Some((value.into(), source));
        }
        let within = |file: &[(Key, Value)]| {
            file.iter().find(|(other, _)| other.to_string() == key.to_string()).map(|(_, value)| value.clone())
        };
        match (within(&self.repo), within(&self.user)) {
            (Some(repo), Some(user)) if JOINED.contains(&key.to_string().as_str()) => {
                let items = |value: Value| value.as_array().cloned().unwrap_or(vec![value]);
                Some(([items(user), items(repo)].concat().into(), "config.toml and agent.toml"))
            }
            (_, Some(Value::Boolean(false))) if key.to_string() == "checks.install" => Some((false.into(), USER_FILE)),
            (Some(value), _) => Some((value, "agent.toml")),
            (None, Some(value)) => Some((value, USER_FILE)),
            (None, None) => Some((known?.default?.parse().ok()?, "the default")),
        }
    }
}

/// An address without the parts that may hold a credential. What is no address may be a key in the wrong variable.
fn bare_address(value: &Value) -> Option<Value> {
    let text = value.as_str()?;
    if let Some(url) = Url::parse(text).ok().filter(Url::has_host) {
        return Some(format!("{}{}", url.origin().ascii_serialization(), url.path().trim_end_matches('/')).into());
    }
    if text.contains(['.', ':']) && !text.contains(['@', '?']) { Some(value.clone()) } else { None }
}

fn values(bytes: &[u8]) -> Vec<(Key, Value)> {
    flatten(&[], from_saved(bytes).parse().unwrap_or_default())
}

fn flatten(tables: &[String], table: Table) -> Vec<(Key, Value)> {
    let leaves = table.into_iter().flat_map(|(name, value)| match value {
        Value::Table(inner) => flatten(&[tables, &[name]].concat(), inner),
        value => vec![(Key::at(tables, &name), value)],
    });
    leaves.collect()
}
