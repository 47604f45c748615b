//! What lies in a checkout beside its tree.

use super::Worktree;
use super::state::CheckoutState;
use crate::git::ignored::ignored;
use crate::git::scope::Scope;
use crate::git::stray_files::{is_stray, left_out, untracked};
use crate::types::Result;

impl Worktree {
    /// The ignored paths. A folder stands for all that it holds.
    pub fn ignored(&self) -> Result<Vec<String>> {
        self.state().as_mut().map(CheckoutState::look).transpose()?;
        self.ignored_at_the_snapshot()
    }

    /// The same, when nothing has run since the last snapshot.
    pub fn ignored_at_the_snapshot(&self) -> Result<Vec<String>> {
        let mut state = self.state();
        let others = state.as_mut().map(CheckoutState::others).transpose()?.flatten();
        let (strays, others): (Vec<_>, Vec<_>) = match others {
            Some(others) => others.into_iter().partition(|path| is_stray(path)),
            None => return self.update_index(&mut state).and_then(|()| ignored(&self.git, &Scope::Everything)),
        };
        let scope = Scope::of(Some(others), |_| true);
        self.update_names_in_index(&mut state, &scope)?;
        let mut paths = [strays, ignored(&self.git, &scope)?].concat();
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    /// The outermost paths that are not the tree's, submodules too. `None` if they are not known.
    pub fn others_at_the_last_look(&self) -> Result<Option<Vec<String>>> {
        let Some(state) = &mut *self.state() else { return Ok(None) };
        let submodules = Vec::from_iter(state.listing.submodules().map(String::from));
        Ok(state.others()?.map(|others| [others, submodules].concat()))
    }

    /// The files that a snapshot would add.
    pub fn new_files(&self) -> Result<Vec<String>> {
        let mut state = self.state();
        let others = state.as_mut().map(CheckoutState::look).transpose()?.flatten();
        let scope = self.scope_of_new_files(&mut state, others)?;
        untracked(&self.git, left_out(&self.hidden), &scope)
    }

    /// Where git has to look for new files, given the `others`. The index is made ready for that.
    pub(super) fn scope_of_new_files(
        &self,
        state: &mut Option<CheckoutState>,
        others: Option<Vec<String>>,
    ) -> Result<Scope> {
        let scope = Scope::of(others, |path| !is_stray(path) && !self.is_hidden(path));
        self.update_names_in_index(state, &scope).map(|()| scope)
    }

    /// To tell what is untracked, git needs only the right names.
    fn update_names_in_index(&self, state: &mut Option<CheckoutState>, scope: &Scope) -> Result<()> {
        let Some(known) = state.as_ref() else { return Ok(()) };
        if scope.is_empty() {
            return Ok(());
        }
        let changes = self.store.changes(known.indexed(), known.tree())?;
        if changes.iter().any(|change| change.adds_or_removes() || change.is_of_a_submodule()) {
            self.update_index(state)?;
        }
        Ok(())
    }
}
