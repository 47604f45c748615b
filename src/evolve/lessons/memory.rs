//! What no pull request records. Users keep this file, so fields may be added but never renamed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::super::Evolve;
use super::super::archive::read_stored;
use super::groups::Group;
use crate::files::write_private;
use crate::types::secrets::redacted;
use crate::types::{Context, Result, RunId};

const VERSION: u32 = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Memory {
    version: u32,
    /// The ids of the records that gave no lesson, or none that passed the paired test.
    pub fruitless: BTreeSet<String>,
    /// The ids and the retired lessons that went to a branch with no pull request. With one, they are proposed again.
    pub on_a_branch: BTreeSet<String>,
    pub retired_on_a_branch: BTreeSet<String>,
    /// The runs in a row that have failed to write lessons.
    pub failures: u32,
    pub pending: Option<Pending>,
}

/// A run that has yet to end.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Pending {
    pub run: RunId,
    pub shown: Vec<Group>,
    /// What it was to be measured on. That holds though the next command leaves the flag out.
    #[serde(default)]
    pub tasks: Option<HeldOut>,
    /// How often it was taken up again.
    #[serde(default)]
    pub resumed: u32,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum HeldOut {
    Suite(PathBuf),
    Mined,
}

impl HeldOut {
    pub fn of(evolve: &Evolve) -> Option<Self> {
        let suite = evolve.suite.as_ref().map(|suite| Self::Suite(suite.canonicalize().unwrap_or(suite.clone())));
        if evolve.mines { Some(Self::Mined) } else { suite }
    }
}

impl Memory {
    pub fn read(folder: &Path) -> Result<Self> {
        if file_in(folder).exists() { read_stored(&file_in(folder), VERSION) } else { Ok(Self::default()) }
    }

    pub fn keep(&self, folder: &Path) -> Result<()> {
        let text = redacted(Self { version: VERSION, ..self.clone() }).and_then(|it| serde_json::to_string_pretty(&it));
        let file = file_in(folder);
        write_private(&file, text.context("encode what was learnt")?).context(format!("write {}", file.display()))
    }
}

fn file_in(folder: &Path) -> PathBuf {
    folder.join("lessons.json")
}
