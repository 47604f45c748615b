//! Every attempt, with its lineage and verdict. Users keep these files, so fields may be added but never renamed.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::files::{read_within, write_private};
use crate::journal::Runs;
use crate::types::limits::RESULTS;
use crate::types::secrets::redacted;
use crate::types::{Context, Error, Result};

const VERSION: u32 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    /// Its run waits for an approval, or was cut short. The next cycle takes it up.
    Pending,
    Accepted,
    /// It breaks nothing, and nothing could show that it helps.
    Unmeasured,
    Rejected,
    /// The proposer reached its own limit, which says nothing of the cause. That is tried again.
    Unfinished,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Proposer {
    /// The running binary, which is also the judge.
    Judge,
    /// The child that the attempt before it made.
    Child,
    /// Whoever posted a diff.
    Poster,
}

/// One line of the parent-against-child table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Row {
    pub what: String,
    pub parent: String,
    pub child: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Attempt {
    pub version: u32,
    pub id: String,
    pub created: DateTime<Utc>,
    pub cause: String,
    pub reflections: Vec<String>,
    pub proposer: Proposer,
    /// The accepted attempt that this one builds on.
    pub after: Option<String>,
    pub run: Option<String>,
    /// The parent's commit, and the child's.
    pub parent: Option<String>,
    pub child: Option<String>,
    pub verdict: Verdict,
    pub why: String,
    pub table: Vec<Row>,
    pub patch: String,
    pub branch: Option<String>,
    pub pr: Option<String>,
    /// How often it was taken up again.
    #[serde(default)]
    pub resumed: u32,
}

impl Row {
    pub(super) fn new(what: &str, parent: &str, child: &str) -> Self {
        Self { what: what.into(), parent: parent.into(), child: child.into() }
    }
}

impl Attempt {
    /// Whether it has used up its reflections.
    pub fn answers(&self, reflection: &str) -> bool {
        self.verdict != Verdict::Unfinished && self.reflections.iter().any(|id| id == reflection)
    }

    pub(super) fn new(cause: String, reflections: Vec<String>, proposer: Proposer, after: Option<String>) -> Self {
        Self {
            version: VERSION,
            id: Runs::new_id().into(),
            created: Utc::now(),
            cause,
            reflections,
            proposer,
            after,
            run: None,
            parent: None,
            child: None,
            verdict: Verdict::Pending,
            why: String::new(),
            table: Vec::new(),
            patch: String::new(),
            branch: None,
            pr: None,
            resumed: 0,
        }
    }
}

pub(crate) struct Archive(pub PathBuf);

impl Archive {
    /// The oldest first. One that cannot be read is an error, since its idea would be tried again.
    pub fn attempts(&self) -> Result<Vec<Attempt>> {
        let files = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path());
        let read = |file: PathBuf| read_stored::<Attempt>(&file, VERSION);
        let mut attempts: Vec<_> =
            files.filter(|file| file.extension().is_some_and(|end| end == "json")).map(read).collect::<Result<_>>()?;
        attempts.sort_by_key(|attempt| attempt.created);
        Ok(attempts)
    }

    pub(super) fn keep(&self, attempt: &Attempt) -> Result<()> {
        let text = redacted(attempt.clone())
            .and_then(|attempt| serde_json::to_string_pretty(&attempt))
            .context("encode an attempt")?;
        let file = self.0.join(format!("{}.json", attempt.id));
        write_private(&file, text).context(format!("write {}", file.display()))
    }

    /// Two cycles at once would choose the same cause.
    pub(super) fn lock(&self) -> Result<File> {
        let file = fs::create_dir_all(&self.0).and_then(|()| File::create(self.0.join("lock")));
        let file = file.context(format!("write to {}", self.0.display()))?;
        file.try_lock().map_err(|_| Error::usage("another `agent evolve` is at work", "wait for it to end"))?;
        Ok(file)
    }
}

/// A JSON file whose `version` is at most `newest`.
pub(super) fn read_stored<T: DeserializeOwned>(file: &Path, newest: u32) -> Result<T> {
    let damaged =
        |cause: String| Error::usage(format!("cannot read {}: {cause}", file.display()), "mend or delete that file");
    let bytes = read_within(file, RESULTS)?.map_err(|error| damaged(error.to_string()))?;
    let value: serde_json::Value = serde_json::from_slice(&bytes).map_err(|error| damaged(error.to_string()))?;
    if value["version"].as_u64() > Some(newest.into()) {
        return Err(Error::newer_format(file.display(), &value["version"], newest));
    }
    T::deserialize(value).map_err(|error| damaged(error.to_string()))
}
