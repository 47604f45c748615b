//! The names that `agent config` takes.

use std::fmt::{self, Display};

use super::file::{SettingsFile, meant_field};
use super::known::{Known, SETTINGS, VARIABLES};
use crate::types::text::closest;
use crate::types::{Error, Result};

/// A place in a settings file, such as `checks.test`. A variable's is `env.NAME`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Key {
    pub(super) tables: Vec<String>,
    pub(super) leaf: String,
    /// Whether a variable was named without `env.`, and so may be a slip.
    is_short: bool,
}

impl Key {
    pub fn parse(text: &str) -> Result<Self> {
        let parts = toml_edit::Key::parse(text).unwrap_or_default();
        let Some((leaf, tables)) = parts.split_last() else {
            // It is not quoted, since it may be NAME=key.
            let hint = "write KEY VALUE with a space between, and a key like checks.test, OPENAI_API_KEY or \
                        'models.\"compat:x\".context'";
            return Err(Error::usage("that is not the name of a setting", hint));
        };
        if tables.is_empty() && is_variable_name(leaf) && !leaf.contains(char::is_lowercase) {
            return Ok(Self { is_short: true, ..Self::of_variable(leaf) });
        }
        Ok(Self::at(&tables.iter().map(|table| table.get().to_owned()).collect::<Vec<_>>(), leaf))
    }

    pub(super) fn at(tables: &[String], leaf: &str) -> Self {
        Self { tables: tables.into(), leaf: leaf.into(), is_short: false }
    }

    pub(super) fn of_variable(name: &str) -> Self {
        Self::at(&["env".into()], name)
    }

    pub fn variable(&self) -> Option<&str> {
        if self.tables == ["env"] { Some(&self.leaf) } else { None }
    }

    pub(super) fn known(&self) -> Option<&'static Known> {
        SETTINGS.iter().find(|known| known.name == self.to_string())
    }

    /// Refuses what is no setting, with a guess at what was meant.
    pub fn check(&self) -> Result<()> {
        if let Some(name) = self.variable() {
            return self.check_variable(name);
        }
        let name = self.to_string();
        let inside: Vec<_> =
            SETTINGS.iter().map(|known| known.name).filter(|key| key.starts_with(&format!("{name}."))).collect();
        if !inside.is_empty() {
            return Err(Error::usage(format!("`{name}` is a table"), format!("name one of {}", inside.join(", "))));
        }
        let probe = toml::from_str::<SettingsFile>(&format!("{name} = []"));
        let Some(error) = probe.err().filter(|error| error.message().starts_with("unknown field")) else {
            return Ok(());
        };
        let names = || SETTINGS.iter().map(|known| known.name);
        let in_another_table = names().find(|key| key.rsplit('.').next() == Some(&self.leaf));
        let guess = in_another_table
            .or_else(|| closest(&name, names()))
            .or_else(|| closest(&name.to_uppercase(), VARIABLES.iter().copied()));
        let nearby = meant_field(error.message());
        let guess = if self.tables.len() > 1 { nearby } else { guess.or(nearby) };
        let hint = guess.map_or("docs/settings.md lists every setting".into(), |key| format!("did you mean `{key}`?"));
        Err(Error::usage(format!("there is no setting `{name}`"), hint))
    }

    fn check_variable(&self, name: &str) -> Result<()> {
        if !is_variable_name(name) {
            return Err(Error::usage("that is not the name of a variable", "use letters, digits and _"));
        }
        if ["AGENT_HOME", "NO_COLOR"].contains(&name) {
            return Err(Error::usage(format!("{name} is read before config.toml is"), "set it in your shell"));
        }
        let names = VARIABLES.iter().copied().chain(SETTINGS.iter().filter_map(|known| known.variable));
        match closest(name, names).filter(|meant| self.is_short && *meant != name) {
            Some(meant) => Err(Error::usage(
                format!("the agent knows no variable {name}"),
                format!("did you mean {meant}? If not, write env.{name}"),
            )),
            None => Ok(()),
        }
    }
}

impl Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.tables.iter().chain([&self.leaf]).map(|part| toml_edit::Key::new(part).to_string());
        f.write_str(&parts.collect::<Vec<_>>().join("."))
    }
}

fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
