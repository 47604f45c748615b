//! The journal's file: locked, appended to, and read back.

use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use chrono::Utc;

use super::record::{self, Entry, Record};
use super::start::Start;
use super::state::State;
use super::stored::StoredOptions;
use crate::files::read_within;
use crate::types::text::count;
use crate::types::{Context, Error, Options, Restrictions, Result, limits};

pub(super) const FILE_NAME: &str = "journal.jsonl";
/// The journal's name until its first line is whole, so that a run either exists or does not.
pub(super) const UNSTARTED_NAME: &str = "journal.jsonl.partial";

/// The journal of a run that this process is working on. It holds a lock, so that no other can.
pub(crate) struct Journal {
    folder: PathBuf,
    file: File,
    /// The length of its whole lines.
    length: u64,
    state: State,
    is_in_cross_check: bool,
}

impl Journal {
    pub fn create(folder: PathBuf, start: Start) -> Result<Self> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&folder)
            .context(format!("create {}", folder.display()))?;
        let file = open_locked(&folder, UNSTARTED_NAME, OpenOptions::new().create_new(true))?;
        let unstarted = folder.join(UNSTARTED_NAME);
        let path = folder.join(FILE_NAME);
        if path.exists() {
            return Err(Error::outside(format!("run {} exists", start.run)).with_hint("start the run again"));
        }
        let mut journal = Self { folder, file, length: 0, state: State::new(start.clone()), is_in_cross_check: false };
        let begun = journal.record(Record::Started(Box::new(start)));
        begun
            .and_then(|()| std::fs::rename(unstarted, &path).context(format!("create {}", path.display())))
            .inspect_err(|_| {
                let _ = std::fs::remove_dir_all(&journal.folder);
            })?;
        Ok(journal)
    }

    pub fn reopen(folder: PathBuf) -> Result<Self> {
        let file = open_locked(&folder, FILE_NAME, &mut OpenOptions::new())?;
        let (entries, whole_length) = read(&folder)?;
        file.set_len(whole_length as u64).context("drop the journal's torn last line")?;
        Ok(Self { state: State::of(&entries)?, folder, file, length: whole_length as u64, is_in_cross_check: false })
    }

    pub fn record(&mut self, record: Record) -> Result<()> {
        let record = if self.is_in_cross_check { Record::CrossCheck { record: Box::new(record) } } else { record };
        let record = crate::types::secrets::redacted(record).context("redact a record")?;
        let version = if let Record::Started(_) = record { Some(record::VERSION) } else { None };
        let entry = Entry { version, at: Utc::now(), record };
        let line = serde_json::to_string(&entry).context("encode a journal line")? + "\n";
        limits::JOURNAL.check("the run's journal", self.length + line.len() as u64)?;
        self.append(&line).context(format!("write the journal in {}", self.folder.display()))?;
        self.state.apply(&entry.record);
        Ok(())
    }

    /// Within `work`, the state and all that is recorded are the cross-check's.
    pub fn in_cross_check<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.state.open_cross_check();
        self.is_in_cross_check = true;
        let result = work(self);
        self.is_in_cross_check = false;
        result
    }

    /// Records that the run goes on, and under what.
    pub fn resume(&mut self, options: &Options, restrictions: &Restrictions) -> Result<()> {
        self.record(Record::Resumed { options: Box::new(StoredOptions::new(options, restrictions)) })
    }

    pub fn adjust(&mut self, change: impl FnOnce(&mut Options)) -> Result<()> {
        let mut options = self.state.options.clone();
        change(&mut options);
        self.record(Record::Adjusted { options: Box::new(StoredOptions::new(&options, &self.state.restrictions)) })
    }

    /// Where the run would stand with only its first `steps` steps.
    pub fn state_at(&self, steps: u32) -> Result<State> {
        let run = &self.state.start.run;
        let last = self.state.spent.steps;
        if steps > last {
            return Err(Error::usage(
                format!("--from {steps} is past the end: run {run} has {}", count(last as usize, "step")),
                format!("`agent runs show {run}` numbers them"),
            ));
        }
        Ok(self.state.clone().rewound(&read(&self.folder)?.0, steps))
    }

    pub fn rewind(&mut self, steps: u32) -> Result<()> {
        let earlier = self.state_at(steps)?;
        self.record(Record::Rewound { steps })?;
        self.state = earlier;
        Ok(())
    }

    fn append(&mut self, line: &str) -> std::io::Result<()> {
        // A full disk may have left half a line, and may have room again now.
        if self.file.metadata()?.len() > self.length {
            self.file.set_len(self.length)?;
        }
        self.file.write_all(line.as_bytes())?;
        self.length += line.len() as u64;
        Ok(())
    }

    pub fn state(&self) -> &State {
        match &self.state.cross_check {
            Some(own) if self.is_in_cross_check => own,
            _ => &self.state,
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }
}

impl Drop for Journal {
    /// Closing is not enough: a child that another thread has forked shares the lock until it execs.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}

pub(super) fn open_locked(folder: &Path, name: &str, options: &mut OpenOptions) -> Result<File> {
    let path = folder.join(name);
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

/// The entries of the journal in `folder`, wherever that is.
pub(crate) fn read_folder(folder: &Path) -> Result<Vec<Entry>> {
    Ok(read(folder)?.0)
}

/// The entries, and the length of the file without a torn last line.
fn read(folder: &Path) -> Result<(Vec<Entry>, usize)> {
    let path = folder.join(FILE_NAME);
    let bytes = read_within(&path, limits::JOURNAL)?.context(format!("read {}", path.display()))?;
    record::parse(&bytes).map_err(|fault| fault.in_file(&path))
}
