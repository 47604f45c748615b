//! The one way into the tree: scope, syntax, diff, approval, atomic write. Whatever a command changed comes this way too.

mod approval;
mod command;
mod credentials;
mod hooks;
mod review;
mod scope;

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use approval::Approvals;
pub(crate) use command::Policy;
pub(crate) use credentials::{Credentials, is_move};
pub(crate) use scope::Target;

use crate::git::{Entry, Snapshot, Store};
use crate::index::Index;
use crate::types::{AltersTests, Approval, Bounds, Cancel, Error, Result};
use crate::workspace::{PrivateCheckout, Role, Workspace};
use command::Verdict;
use review::Review;

/// Why a call did not take effect.
#[derive(Debug)]
pub(crate) enum Stop {
    /// A mistake that the model can correct.
    Refused(String),
    /// A person or the policy hook said no.
    Rejected(String),
    /// Nobody can decide now. `tree` is the change that waits, where it is already made.
    Wait {
        approval: Approval,
        tree: Option<String>,
    },
    Failed(Error),
}

impl Stop {
    /// What the model is told, unless the run cannot go on.
    pub fn into_words(self) -> Result<String> {
        match self {
            Self::Refused(why) | Self::Rejected(why) => Ok(why),
            Self::Wait { .. } => Ok("This needs an approval, and nobody is there to give one.".into()),
            Self::Failed(error) => Err(error),
        }
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<crate::edit::Refusal> for Stop {
    fn from(refusal: crate::edit::Refusal) -> Self {
        Self::Refused(refusal.0)
    }
}

/// A change that passed.
#[derive(Default)]
pub(crate) struct Admitted {
    pub paths: Vec<String>,
    /// Doubts that did not block it.
    pub notes: Vec<String>,
}

pub(crate) struct Gate<'a> {
    pub checkout: PrivateCheckout,
    pub store: Arc<Store>,
    pub index: Index,
    /// While a plan is being made, nothing may change.
    pub read_only: bool,
    /// With `--tdd`: whether changing a file from one content to another would alter a frozen test.
    pub frozen: Option<Box<AltersTests>>,
    /// What may not change, and the tree that the run started with.
    pub bounds: Option<(Bounds, String)>,
    /// The folder that [`Self::entries`] keeps to. Empty for the whole tree.
    pub within: PathBuf,
    pub credentials: Credentials,
    hooks: Option<hooks::Hooks>,
    is_loaded: bool,
    tree: String,
    pub approvals: Approvals<'a>,
}

impl<'a> Gate<'a> {
    pub fn open(workspace: &Workspace, tree: &str, approvals: Approvals<'a>, cancel: &Cancel) -> Result<Self> {
        let mut gate = Self::open_unloaded(workspace, tree, approvals, cancel)?;
        gate.load().map(|()| gate)
    }

    /// Leaves the checkout as an earlier run left it, so that [`Self::load`] can overlap the first request.
    pub fn open_unloaded(workspace: &Workspace, tree: &str, approvals: Approvals<'a>, cancel: &Cancel) -> Result<Self> {
        Ok(Self {
            checkout: workspace.checkout(Role::Work, cancel)?,
            is_loaded: false,
            store: Arc::clone(&workspace.store),
            index: workspace.index.clone(),
            read_only: false,
            frozen: None,
            bounds: None,
            within: PathBuf::new(),
            hooks: hooks::Hooks::open(workspace, cancel)?,
            credentials: Credentials::new(&workspace.store, &workspace.base, &workspace.rules.allowed_secret_files)?,
            tree: tree.into(),
            approvals,
        })
    }

    /// Must come before anything looks at the checkout. Only the first call does any work.
    pub fn load(&mut self) -> Result<()> {
        if !self.is_loaded {
            self.checkout.load(&self.tree)?;
            self.is_loaded = true;
        }
        Ok(())
    }

    /// The last tree that passed.
    pub fn tree(&self) -> &str {
        &self.tree
    }

    /// Goes back to a tree that passed earlier.
    pub fn return_to(&mut self, tree: &str) -> Result<()> {
        self.tree = tree.into();
        self.checkout.worktree.restore(tree)
    }

    /// The paths in that tree, without the folder that is withheld from the model.
    pub fn entries(&self) -> Result<Vec<(String, Entry)>> {
        let mut entries = self.store.entries(&self.tree)?;
        if let Some(folder) = &self.checkout.rules.withheld {
            entries.retain(|(path, _)| !Path::new(path).starts_with(folder));
        }
        entries.retain(|(path, _)| Path::new(path).starts_with(&self.within));
        Ok(entries)
    }

    /// The diff and the doubts that [`Self::write`] would bring to an approval.
    pub fn preview(&self, target: &Target, before: &[u8], after: &[u8]) -> Result<(String, Vec<String>), Stop> {
        let mut review = Review::default();
        review.add_file(self, &target.name, Some(before), Some(after))?;
        Ok((review.diff, review.admitted.notes))
    }

    /// Where a path that the model gave leads, if that is within bounds.
    pub fn locate(&self, path: &str) -> Result<Target, Stop> {
        scope::locate(&self.checkout.worktree.dir, &self.checkout.scratch, path).map_err(Stop::Refused)
    }

    /// Changes one file from `before` to `after`.
    pub fn write(&mut self, target: &Target, before: Option<&[u8]>, after: &[u8]) -> Result<Admitted, Stop> {
        let cannot_write = |error| Stop::Refused(format!("Cannot write {}: {error}", target.name));
        if target.is_scratch {
            return write_atomically(&target.file, after).map(|()| Admitted::default()).map_err(cannot_write);
        }
        self.require_writable()?;
        if self.checkout.worktree.ignores(&target.name)? {
            return Err(Stop::Refused(format!(
                "{} is ignored by git or named like build output, so it would be neither tested nor committed. \
                 Change a tracked file; scratch files go in $TMPDIR/.",
                target.name
            )));
        }
        let mut review = Review::default();
        review.add_file(self, &target.name, before, Some(after))?;
        if review.diff.is_empty() {
            return Err(Stop::Refused(format!("{} already has this content, so nothing changed.", target.name)));
        }
        self.approvals.of_diff(&review.diff, None)?;
        write_atomically(&target.file, after).map_err(cannot_write)?;
        self.settle(|gate, tree| {
            // What git stored is checked again, and must be the approved file alone.
            match Review::of_trees(gate, tree)?.admitted.paths.iter().find(|path| **path != target.name) {
                Some(other) => Err(Stop::Refused(format!("This write also changes {other}, which was not approved."))),
                None => Ok(review.admitted),
            }
        })
    }

    /// Lets a command run, asks first or refuses, as the policy says. Returns whether it only reads.
    pub fn permit(&mut self, line: &str) -> Result<bool, Stop> {
        let judgement = Policy::new(&self.checkout.rules)?.judge(line);
        if let Verdict::Deny(why) = judgement.verdict {
            return Err(Stop::Refused(why));
        }
        if !judgement.only_reads {
            self.require_writable()?;
        }
        if judgement.verdict == Verdict::Ask {
            self.approvals.of_command(line)?;
        }
        Ok(judgement.only_reads)
    }

    /// Judges whatever has changed in the checkout since the last accepted tree.
    pub fn admit_changes(&mut self) -> Result<Admitted, Stop> {
        self.settle(Self::judge)
    }

    /// Judges a change that is given as a whole tree.
    pub fn admit_tree(&mut self, tree: &str) -> Result<Admitted, Stop> {
        self.checkout.worktree.restore(tree)?;
        self.accept_or_undo(tree, Self::judge)
    }

    fn judge(&mut self, tree: &str) -> Result<Admitted, Stop> {
        self.require_writable()?;
        let review = Review::of_trees(self, tree)?;
        self.approvals.of_diff(&review.diff, Some(tree))?;
        Ok(review.admitted)
    }

    fn settle(&mut self, judge: impl FnOnce(&mut Self, &str) -> Result<Admitted, Stop>) -> Result<Admitted, Stop> {
        match self.checkout.worktree.snapshot()? {
            Snapshot::Tree(tree) if tree != self.tree => self.accept_or_undo(&tree, judge),
            Snapshot::Tree(_) | Snapshot::Unchanged => Ok(Admitted::default()),
            Snapshot::Unfit(why) => {
                self.checkout.load(&self.tree)?;
                Err(Stop::Refused(format!("Git cannot store the result: {why}")))
            }
        }
    }

    fn accept_or_undo(
        &mut self,
        tree: &str,
        judge: impl FnOnce(&mut Self, &str) -> Result<Admitted, Stop>,
    ) -> Result<Admitted, Stop> {
        let verdict = judge(self, tree);
        match verdict {
            Ok(_) => self.tree = tree.into(),
            // The run is ending, and the next one loads the checkout afresh.
            Err(Stop::Failed(_)) => {}
            Err(_) => self.checkout.worktree.restore(&self.tree)?,
        }
        verdict
    }

    fn require_writable(&self) -> Result<(), Stop> {
        if self.read_only {
            return Err(Stop::Refused("This run only plans: nothing may change, and commands may only read.".into()));
        }
        Ok(())
    }
}

fn write_atomically(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let new_mode = if bytes.starts_with(b"#!/") { 0o755 } else { 0o644 };
    let permissions = path.metadata().map_or(Permissions::from_mode(new_mode), |old| old.permissions());
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(permissions)?;
    file.persist(path)?;
    Ok(())
}
