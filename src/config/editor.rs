//! Changes the user's `config.toml`, and leaves its comments and layout as they are.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use toml_edit::{Document, DocumentMut, Item, Table, TableLike, Value};

use super::file::{self, SettingsFile};
use super::{Key, Rules};
use crate::types::secrets::remember_variable;
use crate::types::text::from_saved;
use crate::types::{Context, Error, Result};

const STICKY: u32 = 0o1000;

pub(crate) struct Editor {
    path: PathBuf,
    document: DocumentMut,
    uses_crlf: bool,
    was_valid: bool,
    /// Locked, so that two edits at once both count.
    folder: File,
}

impl Editor {
    /// A wrong key does not stop it, since that is what the user may have come to mend.
    pub fn open(path: &Path) -> Result<Self> {
        let folder = lock_folder(path).context(format!("open the folder of {}", path.display()))?;
        let bytes = file::read(path)?;
        let parsed = SettingsFile::parse(&path.display().to_string(), &bytes);
        let was_valid = parsed.is_ok();
        let document = from_saved(&bytes).parse::<DocumentMut>();
        let is_newer = |document: &DocumentMut| {
            document.get("version").and_then(Item::as_integer).is_some_and(|version| version > file::VERSION.into())
        };
        if document.as_ref().ok().is_none_or(is_newer) {
            parsed?;
        }
        let document = document.map_err(|error| error.message().to_owned()).context("edit config.toml")?;
        let uses_crlf = bytes.windows(2).any(|pair| pair == b"\r\n");
        Ok(Self { path: path.into(), document, uses_crlf, was_valid, folder })
    }

    /// Gives `words` the type that `key` takes. Returns the rules that this one setting makes, for the gate to judge.
    pub fn set(&mut self, key: &Key, words: &[String]) -> Result<Rules> {
        if words.iter().any(|word| word.trim().is_empty()) {
            return Err(Error::usage("the value is empty", format!("to remove it, run: agent config unset {key}")));
        }
        if let Some(name) = key.variable() {
            words.iter().for_each(|word| remember_variable(name, word));
        }
        let fits = |value: Value| Some((toml::from_str::<SettingsFile>(&format!("{key} = {value}")).ok()?, value));
        let (alone, mut value) = readings(words).into_iter().find_map(fits).ok_or_else(|| {
            let usual =
                if key.variable().is_some() { "one value" } else { "a value of the kind that docs/settings.md gives" };
            let takes = key.known().map_or(usual, |known| known.takes);
            Error::usage(format!("that is no value for `{key}`"), format!("it takes {takes}"))
        })?;
        let table = table_of(&mut self.document, key, true).ok_or_else(|| {
            let hint = format!("remove it with `agent config unset {}`", key.tables.join("."));
            Error::usage(format!("config.toml has a value where the table for `{key}` belongs"), hint)
        })?;
        match table.get_mut(&key.leaf).and_then(Item::as_value_mut) {
            Some(old) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            None => drop(table.insert(&key.leaf, Item::Value(value))),
        }
        let allowed_secret_files = alone.secrets.unwrap_or_default().allow_files;
        Ok(Rules { commands: alone.commands, allowed_secret_files, ..Rules::default() })
    }

    /// Says whether the key was there.
    pub fn unset(&mut self, key: &Key) -> bool {
        if let Some(document) = without_lines_of(&self.document.to_string(), key) {
            self.document = document;
            return true;
        }
        table_of(&mut self.document, key, false).and_then(|table| table.remove(&key.leaf)).is_some()
    }

    /// Replaces the file in one step. A file that was valid stays so.
    pub fn save(self) -> Result<()> {
        let text = self.document.to_string();
        if self.was_valid {
            SettingsFile::parse("the changed config.toml", text.as_bytes())?;
        }
        let text = if self.uses_crlf { text.replace('\n', "\r\n") } else { text };
        self.replace(&text).context(format!("write {}", self.path.display()))
    }

    fn replace(&self, text: &str) -> io::Result<()> {
        // AGENT_HOME may be a folder that everybody shares, or that is not the user's to close.
        if self.folder.metadata()?.permissions().mode() & STICKY == 0 {
            let _ = self.folder.set_permissions(Permissions::from_mode(0o700));
        }
        // A link into the user's dotfiles stays a link.
        let target = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        let mut new = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        new.as_file().set_permissions(Permissions::from_mode(0o600))?;
        new.write_all(text.as_bytes())?;
        new.as_file().sync_all()?;
        Ok(new.persist(target).map(drop)?)
    }
}

fn lock_folder(file: &Path) -> io::Result<File> {
    let path = file.parent().unwrap_or(file);
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    let folder = File::open(path)?;
    // Some network file systems cannot lock a folder. The write is atomic all the same.
    let _ = folder.lock();
    Ok(folder)
}

/// What `words` may mean, the likeliest first.
fn readings(words: &[String]) -> Vec<Value> {
    let literal = |word: &String| {
        let is_amount = |number: f64| number.is_finite() && number >= 0.0;
        let value = word.trim().parse::<Value>().ok()?;
        let fits = value.as_integer().is_none_or(|number| number >= 0) && value.as_float().is_none_or(is_amount);
        if fits { Some(value) } else { None }
    };
    let mut readings = Vec::new();
    if let [word] = words {
        readings.extend(literal(word).filter(Value::is_array));
        readings.push(word.into());
        readings.extend(literal(word));
    }
    if !readings.first().is_some_and(Value::is_array) {
        readings.push(words.iter().collect());
        readings.extend(words.iter().map(literal).collect::<Option<Value>>());
    }
    readings
}

fn table_of<'a>(document: &'a mut DocumentMut, key: &Key, create: bool) -> Option<&'a mut dyn TableLike> {
    let mut item = document.as_item_mut();
    for name in &key.tables {
        let is_inline = item.is_inline_table();
        let table = item.as_table_like_mut()?;
        if create && !table.contains_key(name) {
            let mut new = Table::new();
            new.set_implicit(true);
            table.insert(name, if is_inline { toml_edit::value(new.into_inline_table()) } else { Item::Table(new) });
        }
        item = table.get_mut(name)?;
    }
    item.as_table_like_mut()
}

/// Cuts out a value that has lines of its own. Removing it from the document would take the comments above it too.
fn without_lines_of(text: &str, key: &Key) -> Option<DocumentMut> {
    let document = Document::parse(text).ok()?;
    let table = key.tables.iter().try_fold(document.as_table(), |table, name| table.get(name)?.as_table())?;
    let span = table.get(&key.leaf)?.as_value()?.span()?;
    let start = text[..span.start].rfind('\n').map_or(0, |at| at + 1);
    let rest = text[span.end..].split_once('\n').map_or("", |(_, rest)| rest);
    format!("{}{rest}", &text[..start]).parse().ok()
}
