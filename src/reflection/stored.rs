//! Reflections as they are read back: from folders, and from the inbox of `agent serve`. All of them are untrusted.

use std::fs;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::files::write_private;
use crate::types::secrets::redact;
use crate::types::text::from_saved;
use crate::types::{Context, Event, Observer, Result, RunId};

pub(crate) const LARGEST_BYTES: usize = 4 << 20;
pub(super) const VERSION: u32 = 1;
const POSTED_VERSION: u32 = 1;

#[derive(Debug, Clone)]
pub(crate) struct Reflection {
    /// From its content, so that a copy is the same reflection.
    pub id: String,
    pub text: String,
    pub about: About,
    /// A change that whoever posted it proposes.
    pub diff: Option<String>,
}

/// What the header says. One that was posted by another program may have none.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct About {
    version: u32,
    pub run: RunId,
    pub created: String,
    pub base: String,
    pub reasons: Vec<String>,
    /// Set by hand in one that is kept after its fault was mended.
    answered: bool,
}

/// A file in the inbox.
#[derive(Serialize, Deserialize)]
struct Posted {
    version: u32,
    received: DateTime<Utc>,
    reflection: String,
    diff: Option<String>,
}

impl Reflection {
    pub fn new(text: &str, diff: Option<String>) -> Self {
        let text = redact(from_saved(text.as_bytes()).trim()).into_owned();
        let about = split_header(&text).and_then(|(header, _)| toml::from_str(header).ok()).unwrap_or_default();
        let id = format!("{:.16x}", Sha256::digest([&text, diff.as_deref().unwrap_or_default()].join("\0")));
        Self { id, text, about, diff }
    }

    /// The text under the last heading of that name. Quoted text, which may hold anything, comes before the last ones.
    pub fn section(&self, title: &str) -> &str {
        let rest = self.text.rsplit_once(&format!("\n## {title}\n")).map_or("", |(_, rest)| rest);
        rest.split("\n## ").next().unwrap_or_default().trim()
    }

    /// Without the header.
    pub fn story(&self) -> &str {
        split_header(&self.text).map_or(self.text.as_str(), |(_, story)| story.trim())
    }

    pub fn post_to(&self, inbox: &Path) -> Result<()> {
        let posted = Posted {
            version: POSTED_VERSION,
            received: Utc::now(),
            reflection: self.text.clone(),
            diff: self.diff.clone(),
        };
        let text = serde_json::to_string(&posted).context("encode a reflection")?;
        let file = in_inbox(inbox, &self.id);
        let store = || {
            fs::create_dir_all(inbox)?;
            write_private(&file, text)?;
            fs::File::open(&file)?.sync_all()
        };
        store().context(format!("write {}", file.display()))
    }

    pub fn read(file: &Path) -> Result<Self, String> {
        let found = file.symlink_metadata().map_err(|error| error.to_string())?;
        if !found.is_file() || found.len() > 2 * LARGEST_BYTES as u64 {
            return Err("it is a link, or too large".into());
        }
        let text = from_saved(&fs::read(file).map_err(|error| error.to_string())?);
        let (reflection, version) = if file.extension().is_some_and(|ending| ending == "json") {
            let posted: Posted = serde_json::from_str(&text).map_err(|error| error.to_string())?;
            (Self::new(&posted.reflection, posted.diff), posted.version)
        } else {
            (Self::new(&text, None), POSTED_VERSION)
        };
        if version > POSTED_VERSION || reflection.about.version > VERSION {
            return Err("it is in a newer format".into());
        }
        Ok(reflection)
    }
}

fn split_header(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix("+++\n")?.split_once("\n+++")
}

pub(crate) fn in_inbox(inbox: &Path, id: &str) -> PathBuf {
    inbox.join(format!("{id}.json"))
}

/// Every reflection in `folders`, once, the newest first.
pub(crate) fn gather(folders: &[PathBuf], observer: &dyn Observer) -> Vec<Reflection> {
    let files = folders.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    let files = files.filter(|file| {
        !file.ends_with("README.md") && file.extension().is_some_and(|end| end == "md" || end == "json")
    });
    let read = |file: PathBuf| {
        let warn = |why: &String| observer.see(Event::Warning(&format!("{} is passed over: {why}", file.display())));
        Reflection::read(&file).inspect_err(warn).ok()
    };
    let mut all: Vec<_> =
        files.filter_map(read).filter(|reflection| !reflection.text.is_empty() && !reflection.about.answered).collect();
    all.sort_by(|a, b| (&b.about.created, &b.id).cmp(&(&a.about.created, &a.id)));
    all.dedup_by(|a, b| a.id == b.id);
    all
}
