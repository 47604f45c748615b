//! How much a run takes in. `docs/security.md` lists these.

use super::{Error, Result};

#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub bytes: u64,
    advice: &'static str,
}

pub(crate) const TASK: Limit =
    Limit { bytes: 1 << 20, advice: "put long material in a file of the repository, and name it" };
pub(crate) const DIFF: Limit = Limit { bytes: 64 << 20, advice: "split it into smaller diffs" };
pub(crate) const FILE: Limit = Limit { bytes: 32 << 20, advice: "keep it out of the change, as with .gitignore" };
pub(crate) const SETTINGS: Limit = Limit { bytes: 1 << 20, advice: "check that it is the right file, and shorten it" };
pub(crate) const SECRET_FILE: Limit = Limit { bytes: 8 << 20, advice: "keep it out of the repository" };
pub(crate) const SKILL: Limit = Limit { bytes: 32 << 20, advice: "move its large files out of its folder" };
pub(crate) const EVENT: Limit = Limit { bytes: 32 << 20, advice: "check GITHUB_EVENT_PATH" };
/// Recorded replies too, since a journal may serve as those.
pub(crate) const JOURNAL: Limit =
    Limit { bytes: 512 << 20, advice: "start a new run, with fewer pictures or smaller changes" };
/// Datasets of tasks too.
pub(crate) const RESULTS: Limit = Limit { bytes: 256 << 20, advice: "check that it is the right file, or use shards" };
const CHANGE: Limit = Limit { bytes: 256 << 20, advice: SMALLER };
const CHANGED_FILES: usize = 50_000;
const SMALLER: &str = "add generated files to .gitignore, or split the change";

impl Limit {
    pub fn check(self, what: &str, bytes: u64) -> Result<()> {
        if bytes > self.bytes {
            return Err(Error::usage(
                format!("{what} is larger than the limit of {} MiB", self.bytes >> 20),
                self.advice,
            ));
        }
        Ok(())
    }
}

/// Takes each file of one change with its new size.
pub(crate) fn check_change(files: impl ExactSizeIterator<Item = (impl AsRef<str>, u64)>) -> Result<()> {
    if files.len() > CHANGED_FILES {
        return Err(Error::usage(
            format!("the change has {} files, and the limit is {CHANGED_FILES}", files.len()),
            SMALLER,
        ));
    }
    let mut total = 0;
    for (path, bytes) in files {
        FILE.check(path.as_ref(), bytes)?;
        total += bytes;
    }
    CHANGE.check("the change", total)
}

pub(crate) const PICTURE_BYTES: usize = 20 << 20;
/// What every provider takes, once it is encoded.
pub(crate) const SHOWN_PICTURE_BYTES: usize = 3_700_000;
