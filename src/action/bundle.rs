//! The folder that the work stage leaves, for the publish stage and for people.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::files::write_private;
use crate::journal::{Entry, read_folder};
use crate::types::limits::DIFF;
use crate::types::{Context, Error, Outcome, Result};

const VERSION: u32 = 1;
pub(super) const RESULT: &str = "result.json";
pub(super) const JOURNAL: &str = "journal.jsonl";
pub(super) const PATCH: &str = "change.patch";
const REFLECTION: &str = "reflection.md";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Header {
    version: u32,
    outcome: Option<Outcome>,
    /// Why no run began.
    error: Option<String>,
}

/// A run that has ended.
pub(super) struct Finished {
    pub outcome: Outcome,
    pub entries: Vec<Entry>,
    pub patch: Vec<u8>,
}

/// Leaves a bundle that says only why there is no more in it.
pub(super) fn write_empty(folder: &Path, why: &str) -> Result<()> {
    fs::create_dir_all(folder).context(format!("create {}", folder.display()))?;
    for name in [JOURNAL, PATCH, REFLECTION] {
        crate::git::remove(&folder.join(name)).context(format!("clear {}", folder.display()))?;
    }
    write_header(folder, &Header { version: VERSION, outcome: None, error: Some(why.into()) })
}

pub(super) fn write(folder: &Path, run: &Finished, run_folder: &Path) -> Result<()> {
    let copy = || {
        write_private(&folder.join(JOURNAL), fs::read(run_folder.join(JOURNAL))?)?;
        run.outcome.reflection.iter().try_for_each(|path| fs::copy(path, folder.join(REFLECTION)).map(drop))?;
        write_private(&folder.join(PATCH), &run.patch)
    };
    copy().context(format!("write the bundle in {}", folder.display()))?;
    write_header(folder, &Header { version: VERSION, outcome: Some(run.outcome.clone()), error: None })
}

fn write_header(folder: &Path, header: &Header) -> Result<()> {
    let text = serde_json::to_string_pretty(header).context("encode the bundle")?;
    write_private(&folder.join(RESULT), text).context(format!("write the bundle in {}", folder.display()))
}

pub(super) fn read(folder: &Path) -> Result<Finished> {
    let bytes = |name: &str| {
        let path = folder.join(name);
        let found = path.symlink_metadata().ok().filter(|found| found.is_file()).ok_or_else(|| {
            Error::outside(format!("the work stage left no {name} in the bundle"))
                .with_hint("it may have run out of time or been cancelled; see its log")
        })?;
        DIFF.check(name, found.len())?;
        fs::read(&path).context(format!("read {}", path.display()))
    };
    let header: Header = serde_json::from_slice(&bytes(RESULT)?).context("read the bundle's result")?;
    if header.version > VERSION {
        let hint = "use the same version of the agent in both stages";
        return Err(Error::newer_format("the bundle", header.version, VERSION).with_hint(hint));
    }
    let outcome =
        header.outcome.ok_or_else(|| Error::outside(header.error.unwrap_or("the bundle holds no run".into())))?;
    let patch = bytes(PATCH)?;
    let kept = |name: &str| std::path::absolute(folder.join(name)).ok().filter(|path| path.is_file());
    let outcome = Outcome { reflection: kept(REFLECTION), patch: outcome.patch.and(kept(PATCH)), ..outcome };
    Ok(Finished { outcome, entries: read_folder(folder)?, patch })
}
