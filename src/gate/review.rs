//! The checks that need no person, and the diff that a person then sees.

use super::{Admitted, Gate, Stop, is_move};
use crate::edit::{decode, unified_diff};
use crate::git::{Change, Mode};
use crate::syntax::{self, Verdict};
use crate::types::{Error, limits};

#[derive(Default)]
pub(super) struct Review {
    pub diff: String,
    pub admitted: Admitted,
}

impl Review {
    /// Reviews the way from the accepted tree to `tree`, which the checkout holds.
    pub fn of_trees(gate: &Gate<'_>, tree: &str) -> Result<Self, Stop> {
        let mut review = Self::default();
        let changes = gate.store.changes(&gate.tree, tree)?;
        let size = |path: &str| gate.checkout.worktree.dir.join(path).symlink_metadata().map_or(0, |found| found.len());
        limits::check_change(changes.iter().map(|change| (&change.path, size(&change.path)))).map_err(too_large)?;
        for change in &changes {
            review.add_change(gate, change, &changes)?;
        }
        Ok(review)
    }

    fn add_change(&mut self, gate: &Gate<'_>, change: &Change, all: &[Change]) -> Result<(), Stop> {
        let path = &change.path;
        let modes = [&change.before, &change.after].map(|side| side.as_ref().map(|entry| entry.mode));
        if modes.contains(&Some(Mode::Submodule)) {
            return Err(Stop::Refused(format!(
                "{path} is a repository of its own, which cannot be changed from here."
            )));
        }
        if modes[0] != modes[1] && modes[1].is_some_and(|new| modes[0].is_some() || new != Mode::File) {
            let [old, new] = modes.map(|mode| mode.map_or("none", Mode::octal));
            self.diff += &format!("mode of {path:?}: {old} -> {new}\n");
        }
        let [before, after] = gate.checkout.worktree.contents(change)?;
        require_in_bounds(gate, path, after.as_deref())?;
        if modes[1] != Some(Mode::Symlink) {
            let objection = gate.credentials.objection(path, before.as_deref(), after.as_deref())?;
            if let Some(why) = objection.filter(|_| !is_move(change, all)) {
                return Err(Stop::Refused(why));
            }
            return self.add_content(gate, path, before.as_deref(), after.as_deref());
        }
        let is_absolute = after.as_ref().is_some_and(|target| target.starts_with(b"/"));
        if is_absolute || !gate.locate(path).is_ok_and(|target| !target.is_scratch) {
            return Err(Stop::Refused(format!("{path} is a link that leads outside the repository.")));
        }
        self.add_diff(path, before.as_deref(), after.as_deref());
        Ok(())
    }

    pub fn add_file(
        &mut self,
        gate: &Gate<'_>,
        path: &str,
        before: Option<&[u8]>,
        after: Option<&[u8]>,
    ) -> Result<(), Stop> {
        require_in_bounds(gate, path, after)?;
        limits::FILE.check(path, after.map_or(0, <[u8]>::len) as u64).map_err(too_large)?;
        match gate.credentials.objection(path, before, after)? {
            Some(why) => Err(Stop::Refused(why)),
            None => self.add_content(gate, path, before, after),
        }
    }

    fn add_content(
        &mut self,
        gate: &Gate<'_>,
        path: &str,
        before: Option<&[u8]>,
        after: Option<&[u8]>,
    ) -> Result<(), Stop> {
        if gate.frozen.as_ref().is_some_and(|alters_tests| alters_tests(path, before, after)) {
            return Err(Stop::Refused(format!("The tests in {path} are frozen. Change the code so that they pass.")));
        }
        if let Some(text) = after.and_then(decode) {
            match syntax::check(path, before.and_then(decode).as_deref(), &text) {
                Verdict::Valid => {}
                Verdict::Unchecked => self.admitted.notes.push(format!("{path}: syntax unchecked")),
                Verdict::Warning(doubt) => self.admitted.notes.push(format!("{path} may have a syntax error: {doubt}")),
                Verdict::Invalid(error) => {
                    return Err(Stop::Refused(format!("Refused, since {path} would have a syntax error:\n{error}")));
                }
            }
        }
        self.add_diff(path, before, after);
        Ok(())
    }

    fn add_diff(&mut self, path: &str, before: Option<&[u8]>, after: Option<&[u8]>) {
        self.diff += &unified_diff(path, before, after);
        self.admitted.paths.push(path.into());
    }
}

fn require_in_bounds(gate: &Gate<'_>, path: &str, after: Option<&[u8]>) -> Result<(), Stop> {
    let Some((bounds, start)) = &gate.bounds else { return Ok(()) };
    bounds
        .objection(path, gate.store.read(start, path)?.as_deref(), after)
        .map_or(Ok(()), |why| Err(Stop::Refused(why)))
}

fn too_large(error: Error) -> Stop {
    Stop::Refused(format!("Refused, since {error}"))
}
