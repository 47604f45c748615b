//! `agent config`: shows the settings in effect, and changes the user's own.

use std::path::Path;

use clap::Subcommand;
use serde_json::json;

use super::output::{Output, to_stderr, warn};
use super::secret_input;
use super::style::{FAINT, PLAIN, Paint};
use crate::config::{Editor, Entry, Env, Key, Listing, RepoFiles, USER_FILE};
use crate::gate::Policy;
use crate::git::Repo;
use crate::types::{Cancel, Result};

#[derive(Debug, Subcommand)]
pub(super) enum ConfigAction {
    /// Print the value in effect and its source; keys stay hidden
    #[command(after_help = "Examples:
  agent config get checks.test")]
    Get {
        /// A setting such as checks.test, or a variable such as OPENAI_API_KEY
        key: String,
    },
    /// Store a setting or a variable in your config.toml
    #[command(after_help = "Examples:
  agent config set checks.timeout 600
  agent config set checks.extra \"ruff check .\" \"mypy .\"
  gh auth token | agent config set GITHUB_TOKEN")]
    Set {
        /// A setting such as checks.test, or a variable such as OPENAI_API_KEY
        key: String,
        /// The value, or each item of a list [default: -, which reads standard input without echo]
        #[arg(value_name = "VALUE", allow_negative_numbers = true)]
        values: Vec<String>,
    },
    /// Remove a setting, a table or a variable from your config.toml
    #[command(after_help = "Examples:
  agent config unset sandbox.ports")]
    Unset {
        /// What to remove, even if it is misspelt in the file
        key: String,
    },
    /// Print every value in effect and its source; keys stay hidden
    #[command(after_help = "Examples:
  agent config list --json")]
    List,
}

pub(super) fn run(action: Option<ConfigAction>, dir: &Path, output: Output) -> Result<u8> {
    let (root, files) = match Repo::discover(dir, &Cancel::default()) {
        Ok(repo) => {
            let settings = repo.file_at("HEAD", "agent.toml")?;
            (repo.root.clone(), RepoFiles { settings, dotenv_tracked: repo.tracks(".env")? })
        }
        Err(_) => (dir.into(), RepoFiles { settings: None, dotenv_tracked: true }),
    };
    let read = || Listing::read(Env::of_process([]), &root, &files);
    let listing = read()?;
    let (key, done) = match action.unwrap_or(ConfigAction::List) {
        ConfigAction::List => return list(&listing, output).map(|()| 0),
        ConfigAction::Get { key } => return get(&listing, &Key::parse(&key)?, output),
        ConfigAction::Set { key, values } => {
            let key = Key::parse(&key)?;
            set(&listing.file, &key, values)?;
            (key, Change::Set)
        }
        ConfigAction::Unset { key } => {
            let key = Key::parse(&key)?;
            let done = unset(&listing.file, &key)?;
            (key, done)
        }
    };
    report(&read()?, &key, done, output).map(|()| 0)
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Set,
    Removed,
    None,
}

fn list(listing: &Listing, output: Output) -> Result<()> {
    listing.warnings.iter().for_each(|warning| warn(warning));
    let entries = listing.entries();
    output.result(&json!({"file": listing.file.to_string_lossy(), "settings": entries}), |paint| {
        let line = |entry: &Entry| {
            let value = entry.value.as_ref().map_or("(hidden)".into(), ToString::to_string);
            let source = paint.text(FAINT, &format!("# from {}", entry.source.unwrap_or_default()));
            format!("{}  {source}\n", paint.text(PLAIN, &format!("{:<52}", format!("{} = {value}", entry.key))))
        };
        let heading = paint.block("", FAINT, &format!("# {USER_FILE} is {}", listing.file.display()));
        heading + &entries.iter().map(line).collect::<String>()
    })
}

/// The bare value goes to standard output, for scripts. As with `git config`, no value means exit code 1.
fn get(listing: &Listing, key: &Key, output: Output) -> Result<u8> {
    listing.warnings.iter().for_each(|warning| warn(warning));
    let entry = listing.get(key);
    if entry.source.is_none() {
        key.check()?;
    }
    output.result(&entry, |paint| match &entry.value {
        Some(toml::Value::String(text)) => paint.block("", PLAIN, text),
        Some(value) => paint.block("", PLAIN, &value.to_string()),
        None if entry.hidden => "(hidden)\n".into(),
        None => String::new(),
    })?;
    if !output.json {
        let source = entry.source.map_or(format!("{key} is not set"), |source| format!("from {source}"));
        to_stderr(&Paint::stderr().block("", FAINT, &source));
    }
    Ok(entry.source.is_none().into())
}

fn set(file: &Path, key: &Key, mut values: Vec<String>) -> Result<()> {
    key.check()?;
    if values.is_empty() || values == ["-"] {
        values = vec![secret_input::read(&key.to_string())?];
    }
    let mut editor = Editor::open(file)?;
    Policy::new(&editor.set(key, &values)?)?;
    editor.save()
}

fn unset(file: &Path, key: &Key) -> Result<Change> {
    let mut editor = Editor::open(file)?;
    if editor.unset(key) { editor.save().map(|()| Change::Removed) } else { key.check().map(|()| Change::None) }
}

fn report(listing: &Listing, key: &Key, change: Change, output: Output) -> Result<()> {
    listing.warnings.iter().for_each(|warning| warn(warning));
    let entry = listing.get(key);
    let file = listing.file.to_string_lossy();
    if let Some(source) = entry.source.filter(|source| change == Change::Set && !source.starts_with(USER_FILE)) {
        warn(&format!("here, {key} comes from {source}, which is stronger"));
    }
    let words = match change {
        Change::Set => format!("Set {key} in {file}"),
        Change::Removed => format!("Removed {key} from {file}"),
        Change::None => format!("{key} is not in {file}"),
    };
    let object = json!({"file": file, "changed": change != Change::None, "setting": entry});
    output.result(&object, |paint| paint.block("", PLAIN, &words))
}
