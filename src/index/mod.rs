//! The code index. It is keyed by blob id and knows no paths, so one serves every branch and checkout. A query names
//! the files that it is about, and nothing else in the index has a say in the answer.

mod building;
mod database;
mod document;
mod evidence;
mod files;
mod query;
mod ranking;
mod reranking;
mod segment;
mod symbols;
mod terms;
mod view;

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;

pub(crate) use building::Progress;
pub(crate) use files::File;
pub(crate) use ranking::Hit;
pub(crate) use reranking::RERANKED;
pub(crate) use symbols::Occurrence;

use crate::git::Store;
use crate::types::{Cancel, Result};
use view::View;

#[derive(Clone)]
pub(crate) struct Index {
    store: Arc<Store>,
    folder: PathBuf,
}

pub(crate) struct Found {
    /// Best first.
    pub hits: Vec<Hit>,
    /// Whether the best hit has more in common with the query than a common word or two.
    pub is_convincing: bool,
    /// The size of the indexed files, in words.
    pub words: usize,
    /// How many files have yet to be indexed.
    pub pending: usize,
}

impl Index {
    /// `cache` holds the indexes of all repositories. Linked worktrees share one.
    pub fn new(store: &Arc<Store>, cache: &Path) -> Self {
        let common = &store.repo.common_dir;
        let main = common.parent().filter(|_| common.ends_with(".git")).unwrap_or(common);
        Self { store: Arc::clone(store), folder: cache.join(crate::git::Repo::key_of(main)) }
    }

    /// Indexes what is new among `files`, and searches them.
    pub fn search(
        &self,
        files: &[File],
        query: &str,
        limit: usize,
        cancel: &Cancel,
        progress: Progress<'_>,
    ) -> Result<Found> {
        self.when_complete(files, cancel, progress, |view| ranking::rank(view, query, limit))
    }

    /// [`Self::search`], but after `timeout` it makes do with what is indexed, and indexing goes on behind it.
    pub fn search_soon(
        &self,
        files: &[File],
        query: &str,
        limit: usize,
        timeout: Duration,
        cancel: &Cancel,
    ) -> Result<Found> {
        let search = || self.mending(|| ranking::rank(&View::open(&self.folder, files)?, query, limit));
        let found = search()?;
        if found.pending == 0 {
            return Ok(found);
        }
        let (done, wait) = mpsc::channel();
        let (index, files, cancel) = (self.clone(), files.to_vec(), cancel.clone());
        std::thread::spawn(move || done.send(index.update(&files, &cancel, &|_, _| ())).is_ok());
        wait.recv_timeout(timeout).map_or(Ok(0), |read| read)?;
        search()
    }

    /// Indexes what is new among `files`, and returns how many that were.
    pub fn update(&self, files: &[File], cancel: &Cancel, progress: Progress<'_>) -> Result<usize> {
        self.mending(|| building::update(self, files, cancel, progress))
    }

    fn when_complete<T>(
        &self,
        files: &[File],
        cancel: &Cancel,
        progress: Progress<'_>,
        ask: impl Fn(&View<'_>) -> Result<T, database::Fault>,
    ) -> Result<T> {
        self.mending(|| {
            let mut view = View::open(&self.folder, files)?;
            if view.pending().next().is_some() {
                drop(view);
                building::update(self, files, cancel, progress)?;
                view = View::open(&self.folder, files)?;
            }
            ask(&view)
        })
    }

    /// It is only a cache, so a damaged one is thrown away and `work` is done again.
    fn mending<T>(&self, work: impl Fn() -> Result<T, database::Fault>) -> Result<T> {
        let result = work().or_else(|fault| match fault {
            database::Fault::Damaged => database::discard(&self.folder).and_then(|()| work()),
            fault => Err(fault),
        });
        result.map_err(|fault| fault.into_error(&self.folder))
    }
}
