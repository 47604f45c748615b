//! The test runs that this process has made for one project. No tree is tested twice, unless a repeat is asked for.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use super::test_run::TestRun;
use crate::types::threads::lock;

/// By their keys, and by whether they were repeats.
type Runs = HashMap<(String, bool), TestRun>;

/// Its clones share them, so that a later attempt does not test the base again.
#[derive(Clone, Default)]
pub(crate) struct FinishedRuns(Arc<Mutex<Runs>>);

impl FinishedRuns {
    /// One that shares nothing from now on.
    pub fn copy(&self) -> Self {
        Self(Arc::new(Mutex::new(self.all().clone())))
    }

    pub(super) fn add(&self, key: String, is_repeat: bool, run: &TestRun) {
        self.all().insert((key, is_repeat), run.clone());
    }

    pub(super) fn get(&self, key: &str, is_repeat: bool) -> Option<TestRun> {
        self.all().get(&(key.into(), is_repeat)).cloned()
    }

    /// One of those whose keys have this start.
    pub(super) fn find(&self, start: &str, is_wanted: impl Fn(&TestRun) -> bool) -> Option<TestRun> {
        self.all().iter().find(|((key, _), run)| key.starts_with(start) && is_wanted(run)).map(|(_, run)| run.clone())
    }

    /// What kept them from starting, or from ending in time, may be over.
    pub(super) fn forget_those_without_a_result(&self) {
        self.all().retain(|_, run| !run.cannot_start && run.code.is_some());
    }

    fn all(&self) -> MutexGuard<'_, Runs> {
        lock(&self.0)
    }
}
