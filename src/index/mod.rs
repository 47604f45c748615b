//! The code index. It is keyed by blob id and knows no paths, so one serves every branch and checkout. A query names
//! the files that it is about, and nothing else in the index has a say in the answer.

mod building;
mod database;
mod document;
mod evidence;
mod fault;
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
use std::time::{Duration, Instant};

pub(crate) use building::Progress;
pub(crate) use files::File;
pub(crate) use ranking::Hit;
pub(crate) use reranking::RERANKED;
pub(crate) use symbols::Occurrence;

use crate::git::Store;
use crate::types::{Cancel, Result};
use building::Priority;
use fault::Fault;
use query::Query;
use ranking::Found;
use symbols::{Occurrences, Symbol};
use view::View;

/// How long a task waits for a cold index. With more files than can be read in the longer time, that would gain little.
const WAIT_FOR_ALL: Duration = Duration::from_secs(1);
const WAIT_FOR_THE_LIKELIEST: Duration = Duration::from_millis(120);
const FILES_WORTH_A_WAIT: usize = 1000;

/// A search that has begun.
pub(crate) struct Search(Box<dyn FnOnce() -> Result<Found>>);

impl Search {
    pub fn finish(self) -> Result<Found> {
        self.0()
    }
}

#[derive(Clone)]
pub(crate) struct Index {
    store: Arc<Store>,
    folder: PathBuf,
}

impl Index {
    /// `cache` holds the indexes of all repositories. Linked worktrees share one.
    pub fn new(store: &Arc<Store>, cache: &Path) -> Self {
        let common = &store.repo.common_dir;
        let main = if common.ends_with(".git") { common.parent().unwrap_or(common) } else { common };
        Self { store: Arc::clone(store), folder: cache.join(crate::git::Repo::key_of(main)) }
    }

    /// The user's files as they are now, uncommitted and untracked ones too.
    pub fn working_files(&self) -> Result<Vec<File>> {
        File::in_working_tree(&self.store.repo)
    }

    /// See [`File::text`].
    pub fn text(&self, file: &File) -> Result<Option<String>> {
        file.text(&self.store)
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

    /// Begins a search that will make do with what is indexed after a short time. Indexing goes on behind it.
    pub fn search_soon(&self, files: Vec<File>, query: &str, limit: usize, cancel: &Cancel) -> Result<Search> {
        let files = Arc::new(files);
        let search = {
            let (index, files, query) = (self.clone(), Arc::clone(&files), query.to_owned());
            move || index.rebuild_if_damaged(|| ranking::rank(&View::open(&index.folder, &files)?, &query, limit))
        };
        let found = search()?;
        if found.pending == 0 {
            return Ok(Search(Box::new(|| Ok(found))));
        }
        let is_of_use = found.pending > FILES_WORTH_A_WAIT && files.len() - found.pending > FILES_WORTH_A_WAIT;
        let wait = if found.pending <= FILES_WORTH_A_WAIT { WAIT_FOR_ALL } else { WAIT_FOR_THE_LIKELIEST };
        let deadline = Instant::now() + wait;
        let (done, ending) = mpsc::channel();
        let (index, query, cancel) = (self.clone(), Query::read(query), cancel.clone());
        std::thread::spawn(move || {
            let priority = Some(Priority { query: &query, deadline: deadline - wait / 4 });
            let update = || building::update(&index.store, &index.folder, &files, priority, &cancel, &|_, _| ());
            // The search may have stopped waiting.
            let _ = done.send(index.rebuild_if_damaged(update));
        });
        // An earlier run has read more than a short wait would add.
        if is_of_use {
            return Ok(Search(Box::new(|| Ok(found))));
        }
        Ok(Search(Box::new(move || {
            ending.recv_timeout(deadline.saturating_duration_since(Instant::now())).map_or(Ok(0), |read| read)?;
            search()
        })))
    }

    /// Reorders the best of `hits` by the `similarities` of the query to each chunk. It is given no known secret, since
    /// it may send the texts elsewhere. A failure leaves `hits` as they were.
    pub fn rerank(
        &self,
        query: &str,
        hits: &mut [Hit],
        similarities: impl FnOnce(&str, &[String]) -> Result<Vec<f32>>,
    ) -> Result<()> {
        reranking::rerank(&self.store, query, hits, similarities)
    }

    /// `symbol` is a name, or one with its class, as in `Cart.total` and `Cart::total`. Source comes before tests.
    pub fn occurrences(&self, files: &[File], symbol: &str, cancel: &Cancel) -> Result<Occurrences> {
        let symbol = Symbol::parse(symbol);
        let holders = self.when_complete(files, cancel, &|_, _| (), |view| symbol.holders(view))?;
        symbol.occurrences(&self.store, &holders, cancel)
    }

    /// Indexes what is new among `files`, and returns how many that were.
    pub fn update(&self, files: &[File], cancel: &Cancel, progress: Progress<'_>) -> Result<usize> {
        self.rebuild_if_damaged(|| building::update(&self.store, &self.folder, files, None, cancel, progress))
    }

    fn when_complete<T>(
        &self,
        files: &[File],
        cancel: &Cancel,
        progress: Progress<'_>,
        ask: impl Fn(&View<'_>) -> Result<T, Fault>,
    ) -> Result<T> {
        self.rebuild_if_damaged(|| {
            let mut view = View::open(&self.folder, files)?;
            if view.pending().next().is_some() {
                drop(view);
                building::update(&self.store, &self.folder, files, None, cancel, progress)?;
                view = View::open(&self.folder, files)?;
            }
            ask(&view)
        })
    }

    /// It is only a cache, so a damaged one is thrown away and `work` is done again.
    fn rebuild_if_damaged<T>(&self, work: impl Fn() -> Result<T, Fault>) -> Result<T> {
        let result = work().or_else(|fault| match fault {
            Fault::Damaged => database::discard(&self.folder).and_then(|()| work()),
            fault => Err(fault),
        });
        result.map_err(|fault| fault.into_error(&self.folder))
    }
}
