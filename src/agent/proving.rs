use super::Ending;
use crate::gate::{Gate, Stop};
use crate::journal::{Journal, Pending, Record};
use crate::proof::{Finding, Prover};
use crate::types::{Report, Result};

/// A formatter needs one round. Several that feed each other may need two.
const MOST_REFORMATS: usize = 3;

/// Proves the gate's tree. What a pre-commit hook reformats passes the gate first, and is what gets tested.
/// The ending is `Proved`, `Waiting`, or `Failed` with the failure.
pub(crate) fn prove(journal: &mut Journal, gate: &mut Gate<'_>, prover: &Prover) -> Result<Ending> {
    let mut failure = "The pre-commit hook changes the files every time it runs.".to_owned();
    let mut report = None;
    for _ in 0..=MOST_REFORMATS {
        let tree = match prover.prove(gate.tree())? {
            Finding::Proved(proof) => {
                return journal
                    .record(Record::Checked(Box::new(proof.report().clone())))
                    .map(|()| Ending::Proved(Box::new(proof)));
            }
            Finding::Refuted(refuted) => {
                report = Some(refuted);
                break;
            }
            Finding::Reformatted(tree) => tree,
        };
        match gate.admit_tree(&tree) {
            Ok(_) => journal.record(Record::Accepted { tree })?,
            Err(Stop::Refused(why) | Stop::Rejected(why)) => {
                failure = format!("The pre-commit hook changes files, and that change was refused.\n{why}");
                break;
            }
            Err(Stop::Wait { approval, .. }) => {
                return journal.record(Record::Waiting(Pending { approval, held: None })).map(|()| Ending::Waiting);
            }
            Err(Stop::Failed(error)) => return Err(error),
        }
    }
    let report =
        report.unwrap_or_else(|| Report { tree: gate.tree().into(), failure: Some(failure), ..Report::default() });
    let why = report.failure.clone().unwrap_or_default();
    journal.record(Record::Checked(Box::new(report)))?;
    Ok(Ending::Failed { reason: None, why })
}
