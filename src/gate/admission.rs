//! Lets a change into the tree, or undoes it.

use std::collections::HashSet;

use super::amendment::amended_tree;
use super::command::{Permission, Policy};
use super::review::{Review, Reviewer};
use super::working_copy::{WorkingCopy, write_atomically};
use super::{Approvals, Stop, Target, moved_to_ignored};
use crate::git::{Change, Snapshot};
use crate::types::text::clip;
use crate::types::{Result, TreeId};
use crate::workspace::Workspace;

const MOST_AMENDMENTS: usize = 10;
const AMENDMENT_BYTES: usize = 8000;

pub(crate) struct Gate<'a> {
    /// While a plan is being made, nothing may change.
    pub read_only: bool,
    pub reviewer: Reviewer,
    pub approvals: Approvals<'a>,
    /// Whether a command that does more than read has run since the last look at the checkout.
    has_permitted_a_writer: bool,
    /// Whether a background job may have written something since the last look at the checkout.
    pub has_unseen_background: bool,
    known_ignored: HashSet<String>,
}

/// A tree that has passed. It is not the one that was offered if the user edited the diff.
struct Admitted {
    tree: TreeId,
    review: Review,
}

/// What a command did that the tree does not show.
#[derive(Default)]
pub(crate) struct Surprises {
    /// The files that it moved to where git ignores them.
    pub moved: Vec<String>,
    /// The new folders whose own `.git` was removed.
    pub absorbed: Vec<String>,
    /// The new paths that git ignores.
    pub ignored: Vec<String>,
}

impl<'a> Gate<'a> {
    pub fn new(workspace: &Workspace, approvals: Approvals<'a>) -> Result<Self> {
        let reviewer = Reviewer::new(workspace)?;
        Ok(Self {
            read_only: false,
            reviewer,
            approvals,
            has_permitted_a_writer: false,
            has_unseen_background: false,
            known_ignored: HashSet::new(),
        })
    }

    /// Changes one file from `before` to `after`.
    pub fn write(
        &mut self,
        copy: &mut WorkingCopy,
        target: &Target,
        before: Option<&[u8]>,
        after: &[u8],
    ) -> Result<Review, Stop> {
        let cannot_write = |error| Stop::Refused(format!("Cannot write {}: {error}", target.name));
        if target.is_scratch {
            write_atomically(&target.file, after).map_err(cannot_write)?;
            return Ok(Review::default());
        }
        self.require_writable()?;
        if copy.checkout.worktree.ignores(&target.name)? {
            return Err(Stop::Refused(format!(
                "{} is ignored by git or named like build output, so it would be neither tested nor committed. \
                 Change a tracked file; scratch files go in $TMPDIR/.",
                target.name
            )));
        }
        let review = self.reviewer.of_file(copy, &target.name, before, after)?;
        if review.diff.is_empty() {
            return Err(Stop::Refused(format!("{} already has this content, so nothing changed.", target.name)));
        }
        if self.has_unseen_background {
            write_atomically(&target.file, after).map_err(cannot_write)?;
            return self.admit_file(copy, &target.name);
        }
        if let Some(amended) = self.approve(copy, &review.diff, None)? {
            return accept_or_undo(copy, Ok(amended));
        }
        write_atomically(&target.file, after).map_err(cannot_write)?;
        let snapshot = copy.checkout.worktree.snapshot_of(&target.name)?;
        let Some(tree) = changed_tree(copy, snapshot)? else { return Ok(Review::default()) };
        // What git stored is checked again, and must be the approved file alone.
        let changes = copy.store.changes(&copy.tree, &tree)?;
        let judged = self.reviewer.of_changes(copy, &changes).and_then(|stored| {
            match stored.paths.iter().find(|path| **path != target.name) {
                Some(other) => Err(Stop::Refused(format!("This write also changes {other}, which was not approved."))),
                None => with_case_conflicts(review, copy, &changes, &tree),
            }
        });
        accept_or_undo(copy, judged.map(|review| Admitted { tree, review }))
    }

    /// Judges all that has changed in one file, in which a background job may have had a hand. What that job wrote
    /// elsewhere is judged after the next command, and at the end.
    fn admit_file(&mut self, copy: &mut WorkingCopy, path: &str) -> Result<Review, Stop> {
        let snapshot = Snapshot::Tree(copy.checkout.worktree.tree_with(&[path.into()])?);
        let Some(tree) = changed_tree(copy, snapshot)? else { return Ok(Review::default()) };
        let judged = self.judge(copy, &tree, &copy.store.changes(&copy.tree, &tree)?);
        accept_or_undo(copy, judged)
    }

    /// Lets a command run, asks first or refuses, as the policy says. Returns whether it only reads.
    pub fn permit(&mut self, copy: &WorkingCopy, line: &str) -> Result<bool, Stop> {
        let judgement = Policy::new(&copy.checkout.rules)?.judge(line);
        if let Permission::Deny(why) = judgement.permission {
            return Err(Stop::Refused(why));
        }
        if !judgement.only_reads {
            self.require_writable()?;
        }
        if judgement.permission == Permission::Ask {
            self.approvals.of_command(line)?;
        }
        self.has_permitted_a_writer |= !judgement.only_reads;
        Ok(judgement.only_reads)
    }

    /// Judges whatever has changed in the checkout since the last accepted tree.
    pub fn admit_changes(&mut self, copy: &mut WorkingCopy, surprises: &mut Surprises) -> Result<Review, Stop> {
        self.has_unseen_background = copy.checkout.background.is_some();
        let snapshot = copy.checkout.worktree.snapshot_absorbing(&mut surprises.absorbed)?;
        let tree = changed_tree(copy, snapshot)?;
        if std::mem::take(&mut self.has_permitted_a_writer) {
            surprises.ignored = copy.checkout.new_ignored_paths()?;
            surprises.ignored.retain(|path| self.known_ignored.insert(path.clone()));
        }
        let Some(tree) = tree else { return Ok(Review::default()) };
        let changes = copy.store.changes(&copy.tree, &tree)?;
        let judged = self.judge(copy, &tree, &changes);
        // One that waits is admitted later from its tree alone, when the ignored files are gone.
        if matches!(judged, Ok(_) | Err(Stop::Wait { .. })) {
            let worktree = &copy.checkout.worktree;
            surprises.moved =
                moved_to_ignored(&copy.store, &changes, &worktree.dir, || worktree.ignored_at_the_snapshot())?;
        }
        accept_or_undo(copy, judged)
    }

    /// Judges the changes that `--include-dirty` brought, and that the checkout holds. That flag is the user's own yes.
    /// Until the work `is_final`, its syntax may be broken.
    pub fn judge_uncommitted(&self, copy: &WorkingCopy, changes: &[Change], is_final: bool) -> Result<(), Stop> {
        let review = self.reviewer.of_uncommitted(copy, changes, is_final)?;
        if review.diff.is_empty() { Ok(()) } else { self.approvals.by_hooks(&review.diff) }
    }

    /// Judges a change that is given as a whole tree.
    pub fn admit_tree(&mut self, copy: &mut WorkingCopy, tree: &TreeId) -> Result<Review, Stop> {
        copy.checkout.worktree.restore(tree)?;
        let judged = self.judge(copy, tree, &copy.store.changes(&copy.tree, tree)?);
        accept_or_undo(copy, judged)
    }

    /// Lets in a tree with the user's own edits, which need no approval and may be unfinished.
    pub fn admit_hand_edits(&mut self, copy: &mut WorkingCopy, tree: &TreeId) -> Result<Review, Stop> {
        copy.checkout.worktree.restore(tree)?;
        let reviewed = self.reviewer.of_uncommitted(copy, &copy.store.changes(&copy.tree, tree)?, false);
        let judged = reviewed.and_then(|review| self.approvals.by_hooks(&review.diff).map(|()| review));
        accept_or_undo(copy, judged.map(|review| Admitted { tree: tree.clone(), review }))
    }

    fn judge(&mut self, copy: &WorkingCopy, tree: &TreeId, changes: &[Change]) -> Result<Admitted, Stop> {
        self.require_writable()?;
        let review = self.reviewer.of_changes(copy, changes)?;
        match self.approve(copy, &review.diff, Some(tree))? {
            Some(amended) => Ok(amended),
            None => Ok(Admitted { review: with_case_conflicts(review, copy, changes, tree)?, tree: tree.clone() }),
        }
    }

    /// Gives what the user made of `diff`, if they edited it. `tree` is that of `diff`, where the checkout holds it.
    fn approve(&mut self, copy: &WorkingCopy, diff: &str, tree: Option<&TreeId>) -> Result<Option<Admitted>, Stop> {
        let mut answer = self.approvals.of_diff(diff, tree)?;
        for _ in 0..MOST_AMENDMENTS {
            let Some(own) = answer else { return Ok(None) };
            let why = match self.judge_amended(copy, &own, tree) {
                Ok(amended) => return Ok(Some(amended)),
                Err(stop) => stop.into_words()?,
            };
            copy.checkout.worktree.restore(tree.unwrap_or(&copy.tree))?;
            answer = self.approvals.again(&why, diff, tree)?;
        }
        Err(Stop::rejected_by_user())
    }

    fn judge_amended(&self, copy: &WorkingCopy, diff: &str, proposed: Option<&TreeId>) -> Result<Admitted, Stop> {
        let tree = amended_tree(copy, diff, proposed)?;
        let changes = copy.store.changes(&copy.tree, &tree)?;
        copy.checkout.worktree.restore(&tree)?;
        let mut review = self.reviewer.of_changes(copy, &changes)?;
        self.approvals.show_and_run_hooks(&review.diff)?;
        let own = clip(&review.diff, AMENDMENT_BYTES);
        review.amendment = format!("\nThe user edited your change, and this was made in its place:\n{own}");
        Ok(Admitted { review: with_case_conflicts(review, copy, &changes, &tree)?, tree })
    }

    fn require_writable(&self) -> Result<(), Stop> {
        if self.read_only {
            return Err(Stop::Refused("This run only plans: nothing may change, and commands may only read.".into()));
        }
        Ok(())
    }
}

/// What the checkout holds, unless that is the accepted tree.
fn changed_tree(copy: &mut WorkingCopy, snapshot: Snapshot) -> Result<Option<TreeId>, Stop> {
    match snapshot {
        Snapshot::Tree(tree) if tree != copy.tree => Ok(Some(tree)),
        Snapshot::Tree(_) | Snapshot::Unchanged => Ok(None),
        Snapshot::Unfit(why) => {
            copy.checkout.load(&copy.tree)?;
            Err(Stop::Refused(format!("Git cannot store the result: {why}")))
        }
    }
}

fn with_case_conflicts(
    mut review: Review,
    copy: &WorkingCopy,
    changes: &[Change],
    tree: &TreeId,
) -> Result<Review, Stop> {
    let conflicts = copy.store.case_conflicts(changes, tree)?.into_iter();
    let notes = conflicts.map(|pair| format!("{pair} differ only in case, so macOS and Windows cannot check both out"));
    review.notes.splice(..0, notes);
    Ok(review)
}

fn accept_or_undo(copy: &mut WorkingCopy, judged: Result<Admitted, Stop>) -> Result<Review, Stop> {
    match &judged {
        Ok(admitted) => copy.tree = admitted.tree.clone(),
        // The run is ending, and the next one loads the checkout afresh.
        Err(Stop::Failed(_)) => {}
        Err(_) => copy.checkout.worktree.restore(&copy.tree)?,
    }
    judged.map(|admitted| admitted.review)
}
