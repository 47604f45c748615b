//! The checks that need no person, and the diff that a person then sees.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Credentials, Stop, WorkingCopy, is_move};
use crate::edit::{decode, unified_diff};
use crate::git::{Change, Mode};
use crate::syntax::{self, Validity};
use crate::types::{AltersTests, Bounds, Error, Result, TreeId, limits};
use crate::workspace::Workspace;

static CUT_MARK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\[… [0-9]+ bytes cut( …)?\]|\[cut: the file has [0-9]+ lines; ").expect("a fixed pattern")
});

pub(crate) struct Reviewer {
    /// With `--tdd`: whether changing a file from one content to another would alter a frozen test.
    pub frozen: Option<Box<AltersTests>>,
    bounds: Option<Bounds>,
    /// The tree that tells old lines from new ones, for the bounds.
    start_tree: TreeId,
    credentials: Credentials,
}

/// A change that the reviewer has nothing against.
#[derive(Default)]
pub(crate) struct Review {
    pub diff: String,
    pub paths: Vec<String>,
    /// Doubts that do not block it.
    pub notes: Vec<String>,
    /// Lines for the model, if the user edited its change.
    pub amendment: String,
}

impl Reviewer {
    pub(super) fn new(workspace: &Workspace) -> Result<Self> {
        let credentials = Credentials::new(
            &workspace.store,
            &workspace.store.tree_of(&workspace.base)?,
            &workspace.rules.allowed_secret_files,
        )?;
        Ok(Self { frozen: None, bounds: None, start_tree: TreeId::default(), credentials })
    }

    pub fn keep_within(&mut self, bounds: Option<Bounds>, start_tree: &TreeId) {
        self.bounds = bounds;
        self.start_tree = start_tree.clone();
    }

    /// Reviews `changes`, which the checkout holds.
    pub(super) fn of_changes(&self, copy: &WorkingCopy, changes: &[Change]) -> Result<Review, Stop> {
        self.review(copy, changes, |path, before, after| self.doubt_in_content(path, before, after))
    }

    /// The same for what the user brought, which no rule for the model's edits binds.
    pub(super) fn of_uncommitted(
        &self,
        copy: &WorkingCopy,
        changes: &[Change],
        is_final: bool,
    ) -> Result<Review, Stop> {
        self.review(
            copy,
            changes,
            |path, before, after| if is_final { doubt_in_syntax(path, before, after) } else { Ok(None) },
        )
    }

    fn review(
        &self,
        copy: &WorkingCopy,
        changes: &[Change],
        doubt_in: impl Fn(&str, Option<&[u8]>, Option<&[u8]>) -> Result<Option<String>, Stop>,
    ) -> Result<Review, Stop> {
        let size = |path: &str| copy.checkout.worktree.dir.join(path).symlink_metadata().map_or(0, |found| found.len());
        limits::check_change(changes.iter().map(|change| (&change.path, size(&change.path)))).map_err(too_large)?;
        let mut review = Review::default();
        for change in changes {
            let path = &change.path;
            if change.is_of_a_submodule() {
                let why = format!("{path} is a repository of its own, which cannot be changed from here.");
                return Err(Stop::Refused(why));
            }
            let [before, after] = copy.checkout.worktree.contents(change)?;
            self.require_in_bounds(copy, path, after.as_deref())?;
            if change.after.as_ref().is_some_and(|entry| entry.mode == Mode::Symlink) {
                let stored = String::from_utf8_lossy(after.as_deref().unwrap_or_default());
                let target = Path::new(path).with_file_name(&*stored);
                let is_inside = |path: &str| copy.locate(path).is_ok_and(|target| !target.is_scratch);
                if target.is_absolute() || !is_inside(path) || !is_inside(&target.to_string_lossy()) {
                    return Err(Stop::Refused(format!("{path} is a link that leads outside the repository.")));
                }
            } else if let Some(why) = self.credentials.objection(path, before.as_deref(), after.as_deref())?
                && !is_move(change, changes)
            {
                return Err(Stop::Refused(why));
            } else {
                review.notes.extend(doubt_in(path, before.as_deref(), after.as_deref())?);
            }
            review.diff += &diff_of(change, before.as_deref(), after.as_deref());
            review.paths.push(path.clone());
        }
        Ok(review)
    }

    /// Reviews a write that has not been made.
    pub fn of_file(&self, copy: &WorkingCopy, path: &str, before: Option<&[u8]>, after: &[u8]) -> Result<Review, Stop> {
        self.require_in_bounds(copy, path, Some(after))?;
        limits::FILE.check(path, after.len() as u64).map_err(too_large)?;
        if let Some(why) = self.credentials.objection(path, before, Some(after))? {
            return Err(Stop::Refused(why));
        }
        let notes = Vec::from_iter(self.doubt_in_content(path, before, Some(after))?);
        Ok(Review {
            diff: unified_diff(path, before, Some(after)),
            paths: vec![path.into()],
            notes,
            ..Review::default()
        })
    }

    fn doubt_in_content(
        &self,
        path: &str,
        before: Option<&[u8]>,
        after: Option<&[u8]>,
    ) -> Result<Option<String>, Stop> {
        if self.frozen.as_ref().is_some_and(|alters_tests| alters_tests(path, before, after)) {
            return Err(Stop::Refused(format!("The tests in {path} are frozen. Change the code so that they pass.")));
        }
        let marks = |side: Option<&[u8]>| side.map_or(0, |bytes| CUT_MARK.find_iter(bytes).count());
        if marks(after) > marks(before) {
            return Err(Stop::Refused(format!(
                "{path} would gain the mark of text that was cut from what you were shown, and lose that text. Change \
                 only the part that differs, with edit_file."
            )));
        }
        doubt_in_syntax(path, before, after)
    }

    fn require_in_bounds(&self, copy: &WorkingCopy, path: &str, after: Option<&[u8]>) -> Result<(), Stop> {
        let Some(bounds) = &self.bounds else { return Ok(()) };
        let at_start = copy.store.read(&self.start_tree, path)?;
        bounds.objection(path, at_start.as_deref(), after).map_or(Ok(()), |why| Err(Stop::Refused(why)))
    }
}

fn doubt_in_syntax(path: &str, before: Option<&[u8]>, after: Option<&[u8]>) -> Result<Option<String>, Stop> {
    let Some(text) = after.and_then(decode) else { return Ok(None) };
    match syntax::check(path, before.and_then(decode).as_deref(), &text) {
        Validity::Valid => Ok(None),
        Validity::Unchecked => Ok(Some(format!("{path}: syntax unchecked"))),
        Validity::Warning(doubt) => Ok(Some(format!("{path} may have a syntax error: {doubt}"))),
        Validity::Invalid(error) => {
            Err(Stop::Refused(format!("Refused, since {path} would have a syntax error:\n{error}")))
        }
    }
}

/// With a line for the mode, unless that is as it was or that of an ordinary new file.
pub(super) fn diff_of(change: &Change, before: Option<&[u8]>, after: Option<&[u8]>) -> String {
    let path = &change.path;
    let diff = unified_diff(path, before, after);
    match [&change.before, &change.after].map(|side| side.as_ref().map(|entry| entry.mode)) {
        [old, Some(new)] if old.unwrap_or(Mode::File) != new => {
            format!("mode of {path:?}: {} -> {}\n{diff}", old.map_or("none", Mode::octal), new.octal())
        }
        _ => diff,
    }
}

fn too_large(error: Error) -> Stop {
    Stop::Refused(format!("Refused, since {error}"))
}
