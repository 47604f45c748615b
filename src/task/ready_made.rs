//! A change that comes with no model: a diff, or one edit.

use crate::agent::{Ending, prove};
use crate::gate::{Gate, Stop};
use crate::git::Store;
use crate::journal::{Journal, Pending, Record};
use crate::proof::Prover;
use crate::tools::replace_in_file;
use crate::types::text::from_saved;
use crate::types::{Error, Reason, Result, Work};

/// The tree that a diff gives.
pub(super) fn proposed_tree(store: &Store, start_tree: &str, work: &Work) -> Result<Option<String>> {
    let Work::Diff { bytes } = work else { return Ok(None) };
    if bytes.trim_ascii().is_empty() {
        return Err(Error::usage("the diff is empty", "make one with `git diff`"));
    }
    let ended = |mut diff: Vec<u8>| {
        diff.extend((!diff.ends_with(b"\n")).then_some(b'\n'));
        diff
    };
    let (as_given, cleaned) = (ended(bytes.clone()), ended(from_saved(bytes).into_bytes()));
    // Git never ends a header with CR, so where one does, an editor changed every line end.
    let mut lines = bytes.split(|byte| *byte == b'\n');
    let resaved = lines.any(|line| line.starts_with(b"+++ ") && line.ends_with(b"\r"));
    store.apply(start_tree, &if resaved { [cleaned, as_given] } else { [as_given, cleaned] }).map(Some)
}

pub(super) fn work(journal: &mut Journal, gate: &mut Gate<'_>, prover: &mut Prover) -> Result<Ending> {
    gate.load()?;
    prover.baseline_news(std::time::Duration::MAX)?;
    let start = &journal.state().start;
    if journal.state().tree == start.start_tree {
        let admitted = match (&start.work, &start.proposed_tree) {
            (Work::Edit { path, old, new }, _) => replace_in_file(gate, path, old, new, false).map(drop),
            (_, Some(tree)) if *tree != start.start_tree => gate.admit_tree(tree).map(drop),
            _ => return Ok(Ending::NoChange),
        };
        match admitted {
            Ok(()) => journal.record(Record::Accepted { tree: gate.tree().into() })?,
            Err(Stop::Refused(why) | Stop::Rejected(why)) => {
                return Ok(Ending::Failed { reason: Some(Reason::Rejected), why });
            }
            Err(Stop::Wait { approval, .. }) => {
                return journal.record(Record::Waiting(Pending { approval, held: None })).map(|()| Ending::Waiting);
            }
            Err(Stop::Failed(error)) => return Err(error),
        }
    }
    prove(journal, gate, prover)
}
