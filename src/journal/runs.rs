use std::fs::{File, OpenOptions};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use chrono::Utc;

use super::file::{FILE_NAME, Journal, UNSTARTED_NAME, open_locked, read_folder};
use super::record::{Entry, Record};
use super::start::Start;
use crate::types::{Context, Error, Result, RunId, limits};

/// The folder that holds one folder for each run.
pub(crate) struct Runs(pub PathBuf);

impl Runs {
    pub fn new_id() -> RunId {
        let suffix: String = std::iter::repeat_with(|| fastrand::digit(36)).take(4).collect();
        RunId::new(format!("{}-{suffix}", Utc::now().format("%Y%m%d-%H%M")))
    }

    pub fn create(&self, start: Start) -> Result<Journal> {
        Journal::create(self.0.join(&start.run), start)
    }

    pub fn reopen(&self, id: &RunId) -> Result<Journal> {
        Journal::reopen(self.0.join(id))
    }

    pub fn read(&self, id: &RunId) -> Result<Vec<Entry>> {
        read_folder(&self.0.join(id))
    }

    /// The newest first.
    pub fn ids(&self) -> Vec<RunId> {
        self.ids_where(|_| true)
    }

    /// The same, of those whose first line `is_wanted`. That is `None` where it cannot be read.
    pub fn ids_where(&self, is_wanted: impl Fn(Option<&Start>) -> bool) -> Vec<RunId> {
        let folders = std::fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut runs: Vec<_> = folders
            .filter(|folder| folder.path().join(FILE_NAME).is_file())
            .filter_map(|folder| {
                let first = first_entry(&folder.path());
                let start = match &first {
                    Some(Entry { record: Record::Started(start), .. }) => Some(&**start),
                    _ => None,
                };
                let id = RunId::new(folder.file_name().to_string_lossy());
                if is_wanted(start) { Some((first.map(|entry| entry.at), id)) } else { None }
            })
            .collect();
        runs.sort();
        runs.into_iter().rev().map(|(_, id)| id).collect()
    }

    /// What is wrong with the runs, no older than `id`, whose first line does not say which repository is theirs.
    pub fn unplaced_since(&self, id: Option<&RunId>) -> Vec<Error> {
        let minute = id.and_then(|id| id.rsplit_once('-')).map_or("", |(minute, _)| minute);
        let recent = self.ids().into_iter().filter(|other| &**other >= minute);
        recent.filter(|id| first_entry(&self.0.join(id)).is_none()).filter_map(|id| self.read(&id).err()).collect()
    }

    /// The run whose id is, starts with or ends with `name`.
    pub fn find(&self, name: &str) -> Result<RunId> {
        let ids = self.ids();
        let matching: Vec<_> = ids.iter().filter(|id| id.starts_with(name) || id.ends_with(name)).collect();
        match matching[..] {
            [id] => Ok(id.clone()),
            [] => Err(Error::usage(format!("there is no run {name}"), "`agent runs` lists them")),
            _ => Err(Error::usage(format!("{} runs match {name}", matching.len()), "give the whole id")),
        }
    }

    pub fn is_running(&self, id: &RunId) -> bool {
        File::open(self.0.join(id).join(FILE_NAME)).is_ok_and(|file| file.try_lock().is_err())
    }

    /// Removes what is left of runs that were killed before their first line was whole.
    pub fn remove_unstarted(&self) -> Result<()> {
        let folders = std::fs::read_dir(&self.0).into_iter().flatten().flatten().map(|folder| folder.path());
        let mut abandoned = folders.filter(|folder| {
            open_locked(folder, UNSTARTED_NAME, &mut OpenOptions::new()).is_ok() && !folder.join(FILE_NAME).exists()
        });
        abandoned
            .try_for_each(|folder| std::fs::remove_dir_all(&folder).context(format!("remove {}", folder.display())))
    }

    pub fn remove(&self, id: &RunId) -> Result<()> {
        let folder = self.0.join(id);
        let _lock = open_locked(&folder, FILE_NAME, &mut OpenOptions::new())?;
        std::fs::remove_dir_all(&folder).context(format!("remove {}", folder.display()))
    }
}

fn first_entry(folder: &Path) -> Option<Entry> {
    let file = BufReader::new(File::open(folder.join(FILE_NAME)).ok()?.take(limits::JOURNAL.bytes));
    serde_json::Deserializer::from_reader(file).into_iter().next()?.ok()
}
