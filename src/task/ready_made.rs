//! A change that comes with no model: a diff, or one edit.

use std::time::Duration;

use super::worker::Worker;
use super::workplace::Workplace;
use crate::agent::Ending;
use crate::git::Store;
use crate::model::Model;
use crate::tools::replace_in_file;
use crate::types::text::from_saved;
use crate::types::{Error, Reason, Report, Result, TreeId, Work, limits};

/// The tree that a diff gives.
pub(crate) fn proposed_tree(store: &Store, start_tree: &TreeId, work: &Work) -> Result<Option<TreeId>> {
    let Work::Diff { bytes } = work else { return Ok(None) };
    limits::DIFF.check("the diff", bytes.len() as u64)?;
    if bytes.trim_ascii().is_empty() {
        return Err(Error::usage("the diff is empty", "make one with `git diff`"));
    }
    let ended = |mut diff: Vec<u8>| {
        if !diff.ends_with(b"\n") {
            diff.push(b'\n');
        }
        diff
    };
    let as_given = ended(bytes.clone());
    let cleaned = ended(from_saved(bytes).into_bytes());
    // Git never ends a header with CR, so where one does, an editor changed every line end.
    let mut lines = bytes.split(|byte| *byte == b'\n');
    let resaved = lines.any(|line| line.starts_with(b"+++ ") && line.ends_with(b"\r"));
    store.apply(start_tree, &if resaved { [cleaned, as_given] } else { [as_given, cleaned] }).map(Some)
}

pub(crate) struct ReadyMade;

impl Worker for ReadyMade {
    fn begin(&mut self, place: &mut Workplace<'_>) -> Result<()> {
        place.copy.load()?;
        place.prover.baseline_news(Duration::MAX).map(drop)
    }

    fn work(&mut self, place: &mut Workplace<'_>) -> Result<(), Ending> {
        let state = place.journal.state();
        if !state.is_unchanged() {
            return Ok(());
        }
        let refusal = match (&state.start.work, state.start.proposed_tree.clone()) {
            (Work::Edit { path, old, new }, _) => {
                let admitted = replace_in_file(&mut place.gate, &mut place.copy, path, old, new, false);
                place.record(admitted)?
            }
            (_, Some(tree)) if tree != state.start.start_tree => place.admit_tree(&tree)?,
            _ => return Err(Ending::NoChange),
        };
        refusal.map_or(Ok(()), |why| Err(Ending::Failed { reason: Some(Reason::Rejected), why }))
    }

    fn goes_back(&mut self, _: &mut Workplace<'_>, _: &Report) -> Result<bool> {
        Ok(false)
    }

    fn unintended(&self, _: &Workplace<'_>, _: &[String]) -> Vec<String> {
        Vec::new()
    }

    fn model(&mut self) -> Option<&mut dyn Model> {
        None
    }
}
