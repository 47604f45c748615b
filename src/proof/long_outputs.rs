//! The whole output of the last few failed runs, of which a run keeps only the telling part.

use std::collections::VecDeque;

use super::test_run::TestRun;
use crate::types::text::clip;

const MOST: usize = 4;
const BYTES: usize = 4 << 20;

/// Each run's output, with what it was made from.
#[derive(Default)]
pub(super) struct LongOutputs(VecDeque<(String, String)>);

impl LongOutputs {
    pub fn keep(&mut self, run: &TestRun, whole: &str) {
        let part = run.output.trim();
        if !run.passed() && !part.is_empty() {
            self.0.truncate(MOST - 1);
            self.0.push_front((part.into(), clip(whole, BYTES).into_owned()));
        }
    }

    pub fn behind(&self, shown: &str) -> Option<String> {
        self.0.iter().find(|(part, _)| shown.contains(part)).map(|(_, whole)| whole.clone())
    }
}
