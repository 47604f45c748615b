//! The `.env` file at the top of the repository.

use std::collections::BTreeMap;
use std::path::Path;

use super::env::{DOTENV, ENVIRONMENT, process_variables};
use super::{Env, file};
use crate::types::secrets::{is_secret_variable, remember_file};
use crate::types::text::{from_saved, list};
use crate::types::{Error, Result};

const PREFIXES: [&str; 9] =
    ["AGENT_", "OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_GEMINI_", "GROQ_", "OLLAMA_", "GITHUB_", "GH_"];

/// These choose the sandbox, a worker outside it, the folder whose `config.toml` does, or where a run's content is sent. A project's
/// `.env` may come from a template, or serve its own program.
const USERS_ALONE: [&str; 6] = ["AGENT_SANDBOX", "AGENT_WORKER", "AGENT_HOME", "LANGSMITH_", "OTEL_", "TRACEPARENT"];
/// Those of them that would have had an effect by themselves.
const SWITCHES: [&str; 7] = [
    "AGENT_WORKER",
    "AGENT_SANDBOX",
    "AGENT_SANDBOX_IMAGE",
    "AGENT_HOME",
    "LANGSMITH_TRACING",
    "OTEL_EXPORTER_OTLP_ENDPOINT",
    "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
];

fn is_ours(name: &str) -> bool {
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether `value` has a secret that the file's `text` only refers to. That is still the environment's.
fn borrows_a_secret(value: &str, text: &str) -> bool {
    process_variables()
        .any(|(name, own)| is_secret_variable(&name, &own) && value.contains(&own) && !text.contains(&own))
}

/// Adds the file's variables to `env` and returns warnings. The file usually serves the project too, so a line that
/// cannot be read is an error only if it was meant for the agent.
pub(crate) fn load(env: &mut Env, root: &Path, tracked: bool) -> Result<Vec<String>> {
    let path = root.join(".env");
    if !path.is_file() {
        return Ok(Vec::new());
    }
    let text = from_saved(&file::read(&path)?);
    remember_file(DOTENV, &text);
    let assignments = text.lines().enumerate().filter_map(|(index, line)| {
        let line = line.trim();
        let name = line.strip_prefix("export ").unwrap_or(line).trim_start().split(['=', ' ', ':']).next()?;
        if is_ours(name) { Some((index + 1, name, line)) } else { None }
    });
    if tracked {
        let names: Vec<&str> = assignments.map(|(_, name, _)| name).collect();
        let warning = format!(
            "{} in .env is passed over: only an untracked .env in a git repository counts as yours",
            list(&names, 5)
        );
        return Ok(if names.is_empty() { Vec::new() } else { vec![warning] });
    }

    // The whole file is tried first, so that a value may refer to an earlier one.
    let mut variables: Vec<(String, String)> = dotenvy::from_read_iter(text.as_bytes()).flatten().collect();
    for (number, name, line) in assignments {
        match dotenvy::from_read_iter(line.as_bytes()).next() {
            Some(Ok(_)) if variables.iter().any(|(known, _)| known == name) => {}
            Some(Ok(variable)) => variables.push(variable),
            // The line itself is not shown, since it may hold a key.
            _ => {
                return Err(Error::usage(
                    format!("cannot read {name} on line {number} of {}", path.display()),
                    format!("write it as {name}=value, with quotes around a value that has spaces"),
                ));
            }
        }
    }
    let is_set =
        |name: &&str| env.get(name).is_none() && variables.iter().any(|(own, text)| own == name && !text.is_empty());
    let switches: Vec<&str> = SWITCHES.into_iter().filter(is_set).collect();
    variables.retain(|(name, _)| !USERS_ALONE.iter().any(|start| name.starts_with(start)));
    // As in a shell, the last assignment wins.
    let mut own = BTreeMap::from_iter(variables);
    let borrowed: Vec<_> = own.extract_if(.., |name, value| is_ours(name) && borrows_a_secret(value, &text)).collect();
    if let Some((name, _)) = borrowed.iter().find(|(name, value)| !is_secret_variable(name, value)) {
        return Err(Error::usage(
            format!("{name} in .env takes in a secret from the environment"),
            format!("set {name} in the environment instead"),
        ));
    }
    env.fill(ENVIRONMENT, borrowed);
    env.fill(DOTENV, own);
    let warning = format!(
        "{} in .env is passed over: the sandbox, the worker, the agent's folder and tracing are set in your environment or config.toml",
        switches.join(", ")
    );
    Ok(if switches.is_empty() { Vec::new() } else { vec![warning] })
}
