//! A run's record: one append-only file of JSON lines, from which everything else about the run is derived.

mod record;
mod runs;
mod state;

use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use chrono::Utc;

pub(crate) use record::{Entry, Held, Nudge, Pending, Record, Start};
pub(crate) use runs::Runs;
pub(crate) use state::State;

use crate::types::{Context, Error, Result};

const FILE_NAME: &str = "journal.jsonl";

/// The journal of a run that this process is working on. It holds a lock, so that no other can.
pub(crate) struct Journal {
    folder: PathBuf,
    file: File,
    state: State,
}

impl Journal {
    pub fn create(folder: PathBuf, start: Start) -> Result<Self> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&folder)
            .context(format!("create {}", folder.display()))?;
        let file = open_locked(&folder, OpenOptions::new().create_new(true))?;
        let mut journal = Self { folder, file, state: State::new(start.clone()) };
        journal.record(Record::Started(Box::new(start)))?;
        Ok(journal)
    }

    pub fn reopen(folder: PathBuf) -> Result<Self> {
        let file = open_locked(&folder, &mut OpenOptions::new())?;
        let (entries, whole_length) = read(&folder)?;
        file.set_len(whole_length as u64).context("drop the journal's torn last line")?;
        Ok(Self { state: State::of(&entries)?, folder, file })
    }

    pub fn record(&mut self, record: Record) -> Result<()> {
        let version = matches!(record, Record::Started(_)).then_some(record::VERSION);
        let entry = Entry { version, at: Utc::now(), record };
        let line = serde_json::to_string(&entry).context("encode a journal line")? + "\n";
        let length = self.file.metadata().context("read the journal's size")?.len();
        if let Err(error) = self.file.write_all(line.as_bytes()) {
            // A half line must stay the last one, or be gone: the disk may have room again for the next.
            let _ = self.file.set_len(length);
            return Err(Error::outside(format!("cannot write the journal in {}: {error}", self.folder.display())));
        }
        self.state.apply(&entry.record);
        Ok(())
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }
}

fn open_locked(folder: &Path, options: &mut OpenOptions) -> Result<File> {
    let path = folder.join(FILE_NAME);
    let file = options.append(true).open(&path).context(format!("open {}", path.display()))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(Error::usage(
            format!("run {} is still going in another process", folder.file_name().unwrap_or_default().display()),
            "wait for it, or stop it with Ctrl-C",
        )),
        Err(TryLockError::Error(error)) => Err(error).context(format!("lock {}", path.display())),
    }
}

/// The entries, and the length of the file without a torn last line.
fn read(folder: &Path) -> Result<(Vec<Entry>, usize)> {
    let path = folder.join(FILE_NAME);
    let bytes = std::fs::read(&path).context(format!("read {}", path.display()))?;
    record::parse(&bytes).map_err(|fault| fault.in_file(&path))
}
