//! The `.env` file at the top of the repository.

use std::path::Path;

use super::Env;
use crate::types::secrets::remember_variable;
use crate::types::text::{from_saved, list};
use crate::types::{Error, Result};

const PREFIXES: [&str; 9] =
    ["AGENT_", "OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_GEMINI_", "GROQ_", "OLLAMA_", "GITHUB_", "GH_"];

fn is_ours(name: &str) -> bool {
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Adds the file's variables to `env` and returns warnings. The file usually serves the project too, so a line that
/// cannot be read is an error only if it was meant for the agent.
pub(crate) fn load(env: &mut Env, root: &Path, tracked: bool) -> Result<Vec<String>> {
    let path = root.join(".env");
    if !path.is_file() {
        return Ok(Vec::new());
    }
    let bytes = std::fs::read(&path)
        .map_err(|error| Error::usage(format!("cannot read {}: {error}", path.display()), "check its permissions"))?;
    let text = from_saved(&bytes);
    // Line by line too, since one line that cannot be read may swallow the rest.
    for part in text.lines().chain([text.as_str()]) {
        dotenvy::from_read_iter(part.as_bytes()).flatten().for_each(|(name, value)| remember_variable(&name, &value));
    }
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
    // As in a shell, the last assignment wins.
    env.fill(".env", variables.into_iter().rev());
    Ok(Vec::new())
}
