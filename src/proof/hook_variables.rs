//! The user's variables that a hook gets.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use crate::config::process_variables;
use crate::types::secrets::may_be_secret;
use crate::types::text::is_listed;
use crate::types::{Error, Result};

/// These describe the agent's own process, or git's view of another repository.
const OWN: &str = "PWD OLDPWD SHLVL _ BASH_ENV ENV";
const OWN_PREFIXES: [&str; 5] = ["AGENT_", "XDG_", "SSH_", "GIT_", "GH_"];

/// Those that `scripts` read, those of a program that they name, and switches. `chosen` are the variables of
/// `sandbox.env`, which every command has.
pub(super) fn variables_for(hook: &str, scripts: &str, chosen: &[String]) -> Result<BTreeMap<String, OsString>> {
    let mut variables = BTreeMap::new();
    for (name, value) in process_variables().filter(|(name, _)| !chosen.contains(name) && !is_listed(OWN, name)) {
        let is_read = reads(scripts, &name);
        let is_wanted = if is_read { !name.starts_with("GIT_") } else { may_matter(scripts, &name, &value) };
        if value.is_empty() || !may_be_secret(&name, &value) {
            if is_wanted || name.starts_with("GIT_AUTHOR_") {
                variables.insert(name, value.into());
            }
        } else if is_read {
            return Err(Error::usage(
                format!("the {hook} hook reads {name}, which looks like a secret and is kept from it"),
                format!("name it in `sandbox.env`, or start the agent without {name}"),
            ));
        }
    }
    Ok(variables)
}

pub(super) fn values_read_by(scripts: &str) -> impl Iterator<Item = String> {
    process_variables().filter(|(name, _)| reads(scripts, name)).map(|(_, value)| value)
}

fn may_matter(scripts: &str, name: &str, value: &str) -> bool {
    // A folder of the user's is out of reach, and a tool would fail to write there.
    let is_folder = Path::new(value).has_root() && Path::new(value).is_dir();
    if is_folder || OWN_PREFIXES.iter().any(|start| name.starts_with(start)) {
        return false;
    }
    // As `GITLEAKS_CONFIG` is for `gitleaks`.
    let program = name.split('_').next().unwrap_or(name).to_lowercase();
    let names_program = scripts.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == program);
    value.len() <= "false".len() || name == "SKIP" || names_program
}

/// Whether a shell, Python or JavaScript script reads the variable.
fn reads(scripts: &str, name: &str) -> bool {
    const READERS: [&str; 6] = ["$", "${", "environ[", "environ.get(", "getenv(", "env."];
    let is_read = |at: usize| {
        let before = scripts[..at].trim_end_matches(['"', '\'']);
        let goes_on = scripts[at + name.len()..].starts_with(|c: char| c.is_alphanumeric() || c == '_');
        !goes_on && READERS.iter().any(|reader| before.ends_with(reader))
    };
    !name.is_empty() && scripts.match_indices(name).any(|(at, _)| is_read(at))
}
