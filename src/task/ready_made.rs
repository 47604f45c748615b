//! A change that comes with no model: a diff, or one edit.

use std::time::Duration;

use super::author::Author;
use super::workplace::Workplace;
use crate::agent::Ending;
use crate::git::{Applied, Store};
use crate::model::Model;
use crate::tools::replace_in_file;
use crate::types::{Error, Reason, Result, TreeId, Work, limits};

/// What a diff gives. `None` for other work.
pub(crate) fn applied_diff(store: &Store, start_tree: &TreeId, work: &Work) -> Result<Option<Applied>> {
    let Work::Diff { bytes } = work else { return Ok(None) };
    limits::DIFF.check("the diff", bytes.len() as u64)?;
    if bytes.trim_ascii().is_empty() {
        return Err(Error::usage("the diff is empty", "make one with `git diff`"));
    }
    store.apply(start_tree, bytes).map(Some)
}

pub(crate) struct ReadyMade;

impl Author for ReadyMade {
    fn begin(&mut self, place: &mut Workplace<'_>) -> Result<()> {
        place.copy.load()?;
        place.prover.baseline_news(Duration::MAX).map(drop)
    }

    fn work(&mut self, place: &mut Workplace<'_>) -> Result<(), Ending> {
        let state = place.journal.state();
        if !state.is_unchanged() || state.start.merge.is_some() || state.start.work == Work::Proof {
            return Ok(());
        }
        let refusal = match (&state.start.work, state.start.proposed_tree.clone()) {
            (Work::Edit { path, old, new }, _) => {
                let admitted = replace_in_file(&mut place.gate, &mut place.copy, path, old, new, false);
                place.harness().record_admission(admitted)?
            }
            (_, Some(tree)) if tree != state.start.start_tree => place.admit_tree(&tree)?,
            _ => return Err(Ending::NoChange),
        };
        refusal.map_or(Ok(()), |why| Err(Ending::Failed { reason: Some(Reason::Rejected), why }))
    }

    fn unintended(&self, _: &Workplace<'_>, _: &[String]) -> Vec<String> {
        Vec::new()
    }

    fn model(&mut self) -> Option<&mut dyn Model> {
        None
    }
}
