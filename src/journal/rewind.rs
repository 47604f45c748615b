//! What is left of a journal after `agent resume --from`. The file keeps every line; readers pass over the dropped ones.

use super::{Entry, Record};

/// The records that no rewind has dropped, in order.
pub(crate) fn standing(entries: &[Entry]) -> Vec<&Record> {
    entries.iter().fold(Vec::new(), |mut records, entry| {
        if let Record::Rewound { steps } = entry.record {
            records = first_steps(records, steps);
        }
        records.push(&entry.record);
        records
    })
}

/// The first `steps` replies with all that answered them, and nothing that ended or published the run.
pub(super) fn first_steps(records: Vec<&Record>, steps: u32) -> Vec<&Record> {
    let mut kept = Vec::new();
    let mut heard = 0;
    for record in records {
        match record {
            Record::Started(_) => {}
            _ if steps == 0 => break,
            Record::Reply(_) if heard == steps => break,
            Record::Reply(_) => heard += 1,
            Record::Checked(_) | Record::Examined(_) | Record::Worded { .. } if heard == steps => continue,
            // The user's files do not go back, and an older tree in common can only cost a conflict.
            Record::Applied { .. } => continue,
            // It comes before the reply of its start.
            Record::WorkerLeft { .. } if heard == steps => continue,
            Record::Diagnosis { .. }
            | Record::Committed { .. }
            | Record::Branched { .. }
            | Record::Pushed
            | Record::PullRequest(_)
            | Record::Finished(_) => continue,
            _ => {}
        }
        kept.push(record);
    }
    kept
}
