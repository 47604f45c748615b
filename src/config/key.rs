//! The names that `agent config` takes. The file's own types decide what is valid; these tables only describe it.

use std::fmt::{self, Display};

use super::file::SettingsFile;
use crate::types::text::closest;
use crate::types::{Error, Result};

pub(super) struct Known {
    pub name: &'static str,
    /// Completes "it takes …".
    pub takes: &'static str,
    /// As TOML.
    pub default: Option<&'static str>,
    /// The variable that is stronger than the files.
    pub variable: Option<&'static str>,
}

const fn known(name: &'static str, takes: &'static str) -> Known {
    Known { name, takes, default: None, variable: None }
}

pub(super) const SETTINGS: &[Known] = &[
    Known { variable: Some("AGENT_MODEL"), ..known("model", "one PROVIDER:NAME") },
    Known { variable: Some("AGENT_FALLBACK"), ..known("fallback", "models, each as PROVIDER:NAME") },
    Known { variable: Some("AGENT_REFLECTIONS"), ..known("reflections", "one folder") },
    Known { default: Some("10"), ..known("cache_gb", "a number of gigabytes") },
    known("checks.test", "one command, in quotes"),
    known("checks.extra", "commands, each in quotes"),
    known("checks.setup", "one command, in quotes"),
    Known { default: Some("3600"), ..known("checks.timeout", "a positive whole number of seconds") },
    known("checks.known_failures", "names of tests"),
    Known { variable: Some("AGENT_EVOLVE_REPOSITORY"), ..known("evolve.repository", "one folder") },
    Known { variable: Some("AGENT_SERVE_URL"), ..known("evolve.report_to", "one URL") },
    Known { default: Some("cargo build --locked"), ..known("evolve.build", "one command, in quotes") },
    Known { default: Some("target/debug/agent"), ..known("evolve.binary", "one path") },
    Known { default: Some("1800"), ..known("evolve.timeout", "a positive whole number of seconds") },
    Known { variable: Some("AGENT_EMBEDDINGS"), ..known("index.embeddings", "one PROVIDER:NAME, or none") },
    known("hooks.before_tool", "commands, each in quotes"),
    known("hooks.after_tool", "commands, each in quotes"),
    known("approval.hook", "one command, in quotes"),
    known("commands.allow", "rules, each in quotes"),
    known("commands.ask", "rules, each in quotes"),
    known("commands.deny", "rules, each in quotes"),
    Known {
        default: Some("'auto'"),
        variable: Some("AGENT_SANDBOX"),
        ..known("sandbox.mode", "auto, container or none")
    },
    Known { variable: Some("AGENT_SANDBOX_IMAGE"), ..known("sandbox.image", "the name of one image") },
    Known { default: Some("false"), ..known("sandbox.network", "true or false") },
    known("sandbox.env", "names of variables"),
    known("sandbox.ports", "port numbers from 1 to 65535"),
    known("sandbox.read", "paths"),
    known("sandbox.write", "paths"),
    known("secrets.allow_files", "globs"),
];

pub(super) const VARIABLES: &[&str] = &[
    "AGENT_BASE_URL",
    "AGENT_API_KEY",
    "AGENT_MODEL_TIMEOUT",
    "AGENT_SERVE_TOKEN",
    "OPENAI_API_KEY",
    "OPENAI_BASE_URL",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_BASE_URL",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "GOOGLE_GEMINI_BASE_URL",
    "GROQ_API_KEY",
    "GROQ_BASE_URL",
    "OLLAMA_HOST",
    "OLLAMA_API_KEY",
    "GITHUB_TOKEN",
    "GH_TOKEN",
    "GITHUB_API_URL",
    "OTEL_EXPORTER_OTLP_ENDPOINT",
    "OTEL_EXPORTER_OTLP_HEADERS",
    "OTEL_EXPORTER_OTLP_PROTOCOL",
    "OTEL_EXPORTER_OTLP_TIMEOUT",
    "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
    "OTEL_EXPORTER_OTLP_TRACES_HEADERS",
    "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL",
    "OTEL_EXPORTER_OTLP_TRACES_TIMEOUT",
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT",
    "OTEL_RESOURCE_ATTRIBUTES",
    "OTEL_SDK_DISABLED",
    "OTEL_SERVICE_NAME",
    "OTEL_TRACES_EXPORTER",
    "LANGSMITH_TRACING",
    "LANGSMITH_API_KEY",
    "LANGSMITH_ENDPOINT",
    "LANGSMITH_PROJECT",
];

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
        let mut quoted = error.message().split('`').skip(1).step_by(2);
        let nearby = quoted.next().and_then(|wrong| closest(wrong, quoted));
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

/// Whether a variable's value may be shown. Any that the agent does not know to be harmless counts as a key.
pub(super) fn is_public(variable: &str) -> bool {
    const HARMLESS: [&str; 11] = [
        "_URL",
        "_HOST",
        "_TIMEOUT",
        "_ENDPOINT",
        "_PROTOCOL",
        "_CONTENT",
        "_DISABLED",
        "_NAME",
        "_EXPORTER",
        "_TRACING",
        "_PROJECT",
    ];
    let is_harmless = HARMLESS.iter().any(|end| variable.ends_with(end));
    (is_harmless && VARIABLES.contains(&variable)) || SETTINGS.iter().any(|known| known.variable == Some(variable))
}
