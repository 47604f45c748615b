//! The stage that proves a change against its base as that now is on the remote.

use super::Project;
use super::author::Author;
use super::workplace::Workplace;
use crate::agent::Ending;
use crate::config::checks_in;
use crate::github::GitHub;
use crate::journal::{Nudge, StartPoint, State};
use crate::prompts::{self, fill};
use crate::proof::{MergeTrial, Proof};
use crate::publish::remote_with_token;
use crate::types::text::{headline, list};
use crate::types::{Cancel, CommitId, ErrorKind, Event, Hole, Merge, MergeResult, MovedBase, Reason, Result, TreeId};

pub(super) enum Standing {
    Settled(Proof),
    /// The work goes on from the merge. The proof is for the change without it, and says what is wrong.
    Merging(Proof),
}

/// The base branch, where it has moved on.
struct NewBase {
    branch: String,
    tip: CommitId,
    tree: TreeId,
    /// With the run's change.
    merge: Merge,
    /// The run's, and those that the branch's `agent.toml` has gained.
    extra_checks: Vec<String>,
}

pub(super) fn keep_up(place: &mut Workplace<'_>, author: &mut dyn Author, proof: Proof) -> Result<Standing> {
    let state = place.journal.state();
    let is_nothing = state.is_unchanged() && state.start.follow_up.is_none();
    if !state.options.publishing.is_for_a_pull() || state.restrictions.hold.is_some() || is_nothing {
        return Ok(Standing::Settled(proof));
    }
    let new = match NewBase::find(place.project, state, place.attended, place.cancel)? {
        Ok(Some(new)) => new,
        Ok(None) => return Ok(Standing::Settled(proof)),
        Err(unknown) => return place.examined(proof.with_hole(unknown)).map(Standing::Settled),
    };
    place.observer.see(Event::Note(&format!("{} has moved on to {:.12}", new.branch, new.tip)));
    let (hole, request) = if new.merge.conflicts.is_empty() {
        match place.prover.try_merge(proof.report(), &new.tree, &new.extra_checks, &new.merge.tree) {
            Ok(MergeTrial::Harmless(result)) => return after_a_clean_merge(place, proof, new, result),
            Ok(MergeTrial::Red { failure, names }) => (
                Hole::new(Reason::FailsMerged, &format!("It fails once it is merged into {}", new.named()), names),
                fill(prompts::FAILS_MERGED, &[("branch", &new.branch), ("failure", &failure)]),
            ),
            Err(error) if error.kind() == ErrorKind::Interrupted && place.cancel.is_out_of_time() => {
                let why = format!("No time was left to test its merge into {}", new.named());
                return place
                    .examined(proof.with_hole(Hole::new(Reason::Unproven, &why, Vec::new())))
                    .map(Standing::Settled);
            }
            Err(error) => return Err(error),
        }
    } else {
        let paths = list(&new.merge.conflicts, 50);
        (new.conflict(), fill(prompts::CONFLICTS, &[("branch", &new.branch), ("paths", &paths)]))
    };
    let proof = place.examined(proof.with_hole(hole))?;
    let state = place.journal.state();
    if author.is_ready_made() || !can_move(state) || !state.may_go_back() {
        return Ok(Standing::Settled(proof));
    }
    place.move_to(new.into_point(state))?;
    place.harness().send_back(Nudge::BaseMoved, format!("{request}\n\n{}", fill(prompts::MESSAGE_STANDS, &[])))?;
    Ok(Standing::Merging(proof))
}

/// GitHub lets few tokens push a commit whose workflows differ from the default branch's, whoever changed them.
fn after_a_clean_merge(place: &mut Workplace<'_>, proof: Proof, new: NewBase, result: MergeResult) -> Result<Standing> {
    let proof = place.examined(proof.with_moved_base(Some(new.merged(result))))?;
    let state = place.journal.state();
    let changes = place.project.store.changes(&state.start.base_tree, &new.tree)?;
    let has_new_workflows = changes.iter().any(|change| change.path.starts_with(".github/workflows/"));
    if !has_new_workflows || result != MergeResult::Passes || !can_move(state) || state.is_unchanged() {
        return Ok(Standing::Settled(proof));
    }
    place.move_to(new.into_point(state))?;
    Ok(Standing::Merging(proof))
}

/// All that a machine which runs nothing can add to a proof.
pub(crate) fn with_conflicts(project: &Project, state: &State, proof: Proof, cancel: &Cancel) -> Result<Proof> {
    let report = proof.report();
    Ok(match NewBase::find(project, state, false, cancel)? {
        Ok(Some(new)) if !new.merge.conflicts.is_empty() && !report.reasons().contains(&Reason::Conflicts) => {
            proof.with_moved_base(None).with_hole(new.conflict())
        }
        Ok(Some(new)) => {
            let is_known = report.moved_base.as_ref().is_some_and(|moved| moved.tip == new.tip);
            let has_news = !is_known && !report.has_hole(Reason::is_about_the_merge);
            if has_news { proof.with_moved_base(Some(new.merged(MergeResult::Untested))) } else { proof }
        }
        Ok(None) => proof,
        Err(unknown) if report.holes.contains(&unknown) => proof,
        Err(unknown) => proof.with_hole(unknown),
    })
}

/// Whether the author was given a merge, and has left it as git made it.
pub(super) fn is_untouched(state: &State) -> bool {
    state.can_abandon_merge() && state.candidate.tree == *state.start.first_tree()
}

/// Whether the work on a merge has come to `ending` for want of budget or of a way to mend it.
pub(super) fn is_given_up(place: &Workplace<'_>, ending: &Ending) -> bool {
    let state = place.journal.state();
    state.can_abandon_merge()
        && match ending {
            Ending::Failed { .. } => true,
            Ending::Error(error) if error.kind() == ErrorKind::Interrupted => place.cancel.is_out_of_time(),
            // Nobody resumes an Action's run, so what it does not publish is lost.
            Ending::Error(_) => {
                state.restrictions.posts_a_reply && state.conversation.tree_when(Nudge::BaseMoved).is_some()
            }
            _ => false,
        }
}

/// Uncommitted work and frozen tests are judged against the base that they were written on.
fn can_move(state: &State) -> bool {
    let is_tied = state.start.has_uncommitted_work() || state.options.tdd || state.options.chat;
    !is_tied && !state.has_abandoned_merge && state.publication.commit.is_none()
}

impl NewBase {
    /// The hole stands for an answer that could not be had, since that is no reason to lose the commit.
    fn find(project: &Project, state: &State, attended: bool, cancel: &Cancel) -> Result<Result<Option<Self>, Hole>> {
        match Self::fetch(project, state, attended, cancel) {
            Err(error) if error.kind() != ErrorKind::Interrupted => {
                let why = "Whether it merges into its base, as that now is, could not be found out";
                let names = [Some(error.cause()), error.hint()].into_iter().flatten().map(|text| headline(&text, 300));
                Ok(Err(Hole::new(Reason::Unproven, why, names.collect())))
            }
            found => found.map(Ok),
        }
    }

    fn fetch(project: &Project, state: &State, attended: bool, cancel: &Cancel) -> Result<Option<Self>> {
        let Project { store, settings, .. } = project;
        let start = &state.start;
        let mut remote = remote_with_token(&store.repo, start.base_branch.as_deref(), &settings.env, cancel)?;
        remote.attended = attended;
        let branch = match &start.base_branch {
            Some(branch) => remote.name_for(&store.repo, branch)?,
            None => GitHub::connect(remote.repository_url(), &settings.env, cancel)?.repository()?.default_branch,
        };
        let tip = remote.fetch_branch(&store.repo, &branch)?;
        // A new branch from a base that was rewritten is refused at the push.
        if tip == start.base || (start.follow_up.is_none() && !store.is_ancestor(&start.base, &tip)?) {
            return Ok(None);
        }
        let merge = store.merge(&tip, &store.trial_commit(&state.candidate.tree, &state.parents())?)?;
        let tree = store.tree_of(&tip)?;
        let checks_of = |tree: &TreeId| checks_in(&store.read_settings(tree, "agent.toml")?.unwrap_or_default());
        let known = checks_of(&start.base_tree)?;
        let mut extra_checks = start.rules.extra.clone();
        for check in checks_of(&tree)? {
            if !known.contains(&check) && !start.rules.checks().contains(&check.as_str()) {
                extra_checks.push(check);
            }
        }
        Ok(Some(Self { branch, tip, tree, merge, extra_checks }))
    }

    fn named(&self) -> String {
        format!("{} at {:.12}", self.branch, self.tip)
    }

    fn conflict(&self) -> Hole {
        Hole::new(
            Reason::Conflicts,
            &format!("These files conflict with {}", self.named()),
            self.merge.conflicts.clone(),
        )
    }

    fn merged(&self, merge: MergeResult) -> MovedBase {
        MovedBase { branch: self.branch.clone(), tip: self.tip.clone(), merge }
    }

    fn into_point(self, state: &State) -> StartPoint {
        let start = &state.start;
        let start_tree = if start.follow_up.is_some() { start.start_tree.clone() } else { self.tree.clone() };
        StartPoint {
            base: self.tip,
            base_tree: self.tree,
            start_tree,
            merge: Some(self.merge),
            extra_checks: self.extra_checks,
        }
    }
}
