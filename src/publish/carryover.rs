//! How a [`Carryover`] travels: in a hidden line of the pull request's text, which only its author and people with
//! write access can edit.

use crate::git::Store;
use crate::github::{HiddenLine, Pull};
use crate::journal::{FollowUp, Start, State};
use crate::proof::resolution;
use crate::types::secrets::redacted;
use crate::types::{Carryover, CommitId, Context, Dispute, Reason, Report, Result};

const LINE: HiddenLine =
    HiddenLine { name: "carryover", version: 1, holds: "the issue, any dispute and accepted test edits" };
const PACKED_BYTES: usize = 12_000;

/// An empty one for a pull request that has none.
pub(crate) fn read(pull: &Pull) -> Result<Carryover> {
    Ok(find(pull.body.as_deref().unwrap_or_default(), pull.number)?.unwrap_or_default())
}

/// In `text`, which stands on the issue or pull request `number`.
pub(crate) fn find(text: &str, number: u64) -> Result<Option<Carryover>> {
    LINE.find(text, number)
}

/// Where it is too long, the issue goes first: its digest still tells whether it may be read again.
pub(crate) fn line(carryover: Carryover) -> Result<String> {
    let mut carryover = redacted(carryover).context("redact what the next run is told")?;
    loop {
        let line = LINE.with(&carryover)?;
        if line.len() <= PACKED_BYTES || !shorten(&mut carryover) {
            return Ok(line);
        }
    }
}

/// Says whether there was anything to leave out. A dispute without its patch stands for good.
fn shorten(carryover: &mut Carryover) -> bool {
    if carryover.issue.as_mut().is_some_and(|issue| issue.text.take().is_some()) {
        return true;
    }
    let Some(dispute) = carryover.disputes.iter_mut().find(|dispute| !dispute.patch.is_empty()) else { return false };
    dispute.patch.clear();
    dispute.failures = std::mem::take(&mut dispute.failures).into_iter().take(10).collect();
    true
}

/// `earlier`, brought up to date with a run that has `report` on `commit`. What it says of the draft and the words stays.
pub(super) fn after(
    earlier: Carryover,
    state: &State,
    store: &Store,
    commit: &CommitId,
    report: &Report,
) -> Result<Carryover> {
    let start = &state.start;
    let mut disputes = report.earlier_disputes.clone();
    if let Some(found) = report.cross_check.as_ref().filter(|found| !found.disputed.is_empty()) {
        let written_on = start.parent().clone();
        disputes.push(Dispute { written_on, patch: found.patch.clone(), failures: found.disputed.clone() });
    }
    let accepted_test_edits = if state.options.checks.allow_test_edits {
        Some(report.allowed_edits.clone())
    } else {
        earlier.accepted_test_edits
    };
    let held_to = if report.has_hole(Reason::is_about_test_edits) {
        tests_held_to(start, store)?
    } else {
        accepted_test_edits.as_ref().map(|_| commit.clone())
    };
    let lasting = report.holes.iter().filter(|hole| hole.reason == Reason::Unmeasured || earlier.holes.contains(hole));
    Ok(Carryover {
        issue: start.thread.issue.clone().or(earlier.issue),
        reasons: report.reasons(),
        holes: lasting.cloned().chain(resolution::hole(start, store, &report.tree)?).collect(),
        disputes,
        accepted_test_edits,
        held_to,
        ..earlier
    })
}

/// The commit of a pull request whose tests count beside the base's: one that people have added to or accepted.
pub(crate) fn tests_held_to(start: &Start, store: &Store) -> Result<Option<CommitId>> {
    let Some(FollowUp { commit: tip, carryover, .. }) = &start.follow_up else { return Ok(None) };
    if let Some(commit) = &carryover.held_to
        && store.is_ancestor(commit, tip)?
    {
        let is_in_doubt = carryover.reasons.iter().any(|reason| reason.is_about_test_edits());
        let moves_on = !is_in_doubt && store.repo.has_peoples_commits(&[&start.base, commit], tip)?;
        return Ok(Some(if moves_on { tip } else { commit }.clone()));
    }
    let counts = carryover.accepted_test_edits.is_some() || store.repo.has_peoples_commits(&[&start.base], tip)?;
    Ok(if counts { Some(tip.clone()) } else { None })
}
