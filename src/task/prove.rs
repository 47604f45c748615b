//! The stage that proves the accepted tree.

use std::collections::BTreeSet;

use super::author::Author;
use super::cross_check::{CrossChecker, retry};
use super::uncommitted;
use super::workplace::Workplace;
use crate::agent::Ending;
use crate::gate::WorkingCopy;
use crate::journal::{Record, State};
use crate::proof::{Finding, Proof, resolution};
use crate::tools::update_lockfiles;
use crate::types::text::list;
use crate::types::{Attachment, Event, Notice, NoticeCode, Report, Result, TreeId};

/// A formatter needs one round. Several that feed each other may need two.
const MOST_REFORMATS: usize = 3;

pub(super) enum Verdict {
    Proved(Proof),
    /// The report has a failure.
    Refuted(Report),
}

impl Verdict {
    pub fn report(&self) -> &Report {
        match self {
            Self::Proved(proof) => proof.report(),
            Self::Refuted(report) => report,
        }
    }
}

pub(super) fn prove(place: &mut Workplace<'_>, author: &dyn Author) -> Result<Verdict, Ending> {
    place.end_background()?;
    if !author.is_ready_made() {
        let before = place.copy.tree().clone();
        let updated = update_lockfiles(&mut place.gate, &mut place.copy, &place.prover);
        if updated.is_err() || *place.copy.tree() != before {
            place.harness().record_admission(updated)?;
        }
    }
    let verdict = if let Some(why) = uncommitted::objection(place)? {
        refuted(place, format!("The user's uncommitted work cannot be committed as it is.\n{why}"))
    } else if let Some(why) = resolution::objection(&place.journal.state().start, &place.copy.store, place.copy.tree())?
    {
        refuted(place, why)
    } else {
        prove_as_formatted(place)?
    };
    let outputs = author.unintended(place, &verdict.report().test_outputs);
    let verdict = match without_test_outputs(place, verdict, outputs)? {
        Verdict::Proved(proof) => Verdict::Proved(with_what_the_run_knows(proof, place.journal.state(), &place.copy)?),
        refuted => refuted,
    };
    place.journal.record(Record::Checked(Box::new(verdict.report().clone())))?;
    Ok(verdict)
}

pub(super) fn cross_check(place: &mut Workplace<'_>, author: &mut dyn Author, mut proof: Proof) -> Result<Proof> {
    let Workplace { journal, project, workspace, prover, cancel, .. } = place;
    let state = journal.state();
    let of_the_pull = state.start.follow_up.iter().flat_map(|pull| &pull.carryover.disputes);
    let earlier: Vec<_> = of_the_pull.chain(&state.earlier_disputes).cloned().collect();
    if earlier.is_empty() && !state.options.cross_check {
        return Ok(proof);
    }
    for dispute in earlier {
        if let Some(standing) = retry(dispute, &proof.report().tree, &project.store, prover)? {
            proof = proof.with_earlier_dispute(standing);
        }
    }
    if state.options.cross_check
        && !state.is_unchanged()
        && let Some(model) = author.model()
    {
        proof = CrossChecker { project, workspace, prover, model, cancel }.examine(journal, proof)?;
    }
    place.examined(proof)
}

pub(super) fn measure_unpinned(place: &mut Workplace<'_>, proof: Proof) -> Result<Proof> {
    let proof = place.prover.with_unpinned(proof);
    place.examined(proof)
}

/// What a pre-commit hook reformats passes the gate first, and is what gets tested.
fn prove_as_formatted(place: &mut Workplace<'_>) -> Result<Verdict, Ending> {
    let mut failure = "The pre-commit hook changes the files every time it runs.".to_owned();
    for _ in 0..=MOST_REFORMATS {
        let tree = match place.prover.prove(place.copy.tree())? {
            Finding::Proved(proof) => return Ok(Verdict::Proved(proof)),
            Finding::Refuted(report) => return Ok(Verdict::Refuted(report)),
            Finding::Reformatted(tree) => tree,
        };
        if let Some(why) = place.admit_tree(&tree)? {
            failure = format!("The pre-commit hook changes files, and that change was refused.\n{why}");
            break;
        }
    }
    Ok(refuted(place, failure))
}

fn refuted(place: &Workplace<'_>, failure: String) -> Verdict {
    Verdict::Refuted(Report { tree: place.copy.tree().clone(), failure: Some(failure), ..Report::default() })
}

/// Takes out of the tree what the tests wrote when they ran in the working copy, and proves the rest. That needs no
/// approval, since it adds nothing.
fn without_test_outputs(place: &mut Workplace<'_>, verdict: Verdict, outputs: Vec<String>) -> Result<Verdict, Ending> {
    let mut removals = Vec::new();
    for path in outputs {
        if place.copy.store.entry(place.journal.state().start.first_tree(), &path)?.is_none() {
            removals.push((path, None));
        }
    }
    if removals.is_empty() {
        return Ok(verdict);
    }
    let with_outputs = place.copy.tree().to_owned();
    go_to(place, place.copy.store.with_entries(&with_outputs, &removals)?)?;
    let mut again = prove_as_formatted(place)?;
    // The tests may need what they write to, as with a database.
    let has_new_hole = again.report().reasons().iter().any(|reason| !verdict.report().reasons().contains(reason));
    if matches!(verdict, Verdict::Proved(_)) && (has_new_hole || matches!(again, Verdict::Refuted(_))) {
        go_to(place, with_outputs)?;
        return Ok(verdict);
    }
    let paths: Vec<_> = removals.iter().map(|(path, _)| path).collect();
    let note = format!("Left out of the change, since the tests write to it: {}", list(&paths, 10));
    if let Verdict::Refuted(Report { failure: Some(failure), .. }) = &mut again {
        *failure += &format!("\n{note}");
    }
    place.observer.see(Event::Note(&note));
    Ok(again)
}

fn go_to(place: &mut Workplace<'_>, tree: TreeId) -> Result<()> {
    place.copy.return_to(&tree)?;
    place.journal.record(Record::Accepted { tree })
}

/// Adds what no check could find out.
fn with_what_the_run_knows(mut proof: Proof, state: &State, copy: &WorkingCopy) -> Result<Proof> {
    let store = &copy.store;
    let mut moved: Vec<String> = Vec::new();
    if !state.candidate.moved_to_ignored.is_empty() {
        let changes = store.changes(&state.start.start_tree, &state.candidate.tree)?;
        let deleted = changes.into_iter().filter(|change| change.after.is_none()).map(|change| change.path);
        moved.extend(deleted.filter(|path| state.candidate.moved_to_ignored.contains(path)));
    }
    let mut left_out = Vec::new();
    for path in BTreeSet::from_iter(&state.candidate.left_out) {
        // Ignored files do not last from one process to the next.
        let is_removed = !state.is_resumed && !copy.checkout.worktree.dir.join(path).exists();
        if !is_removed && store.folder(copy.tree(), path)?.is_none() {
            left_out.push(path.clone());
        }
    }
    let unread: Vec<_> = state.start.thread.attachments.iter().filter_map(Attachment::fault).collect();
    let mut hand_edited = Vec::new();
    for path in state.candidate.hand_edited_paths() {
        if store.entry(&state.start.base_tree, path)? != store.entry(copy.tree(), path)? {
            hand_edited.push(path.clone());
        }
    }
    for (code, names) in [
        (NoticeCode::FileIgnored, moved),
        (NoticeCode::LeftOut, left_out),
        (NoticeCode::AttachmentUnread, unread),
        (NoticeCode::HandEdited, hand_edited),
    ] {
        if !names.is_empty() {
            proof = proof.with_notice(Notice { code, names });
        }
    }
    let earlier = resolution::earlier_holes(&state.start, store, copy.tree())?;
    let unresolved = resolution::hole(&state.start, store, copy.tree())?;
    Ok(state.restrictions.holes.iter().cloned().chain(earlier).chain(unresolved).fold(proof, Proof::with_hole))
}
