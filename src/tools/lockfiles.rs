//! A manifest that has passed the gate gets its lockfile before anything runs with it.

use crate::gate::{Gate, Stop, WorkingCopy};
use crate::proof::Prover;
use crate::types::text::list;

/// The update meets the gate like any change. Gives a line for the model, or nothing.
pub(crate) fn update_lockfiles(gate: &mut Gate<'_>, copy: &mut WorkingCopy, prover: &Prover) -> Result<String, Stop> {
    if gate.read_only {
        return Ok(String::new());
    }
    let Some(tree) = prover.with_updated_lockfiles(copy.tree())? else { return Ok(String::new()) };
    match gate.admit_tree(copy, &tree) {
        Ok(admitted) => Ok(format!("Updated for the new dependencies: {}\n", list(&admitted.paths, 10))),
        Err(Stop::Refused(why) | Stop::Rejected(why)) => {
            prover.leave_lockfiles_alone();
            Ok(format!("The lockfiles stay out of date. {why}\n"))
        }
        Err(stop) => Err(stop),
    }
}
