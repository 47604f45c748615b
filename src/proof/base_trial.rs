//! Whether a test command is fit to decide, going by one run on the base.

use super::check::Check;
use super::executor::{Job, TestExecutor};
use super::facts::CheckKind;
use super::stored_tree::StoredTree;
use crate::types::{Cancel, Result, TreeId};
use crate::workspace::{Role, Workspace};

/// A command that would fail every change, whatever that is, has a reason here.
pub(crate) fn why_tests_cannot_decide(
    workspace: &Workspace,
    command: &str,
    base_tree: &TreeId,
    cancel: &Cancel,
) -> Result<Option<String>> {
    let check = Check::new(command, CheckKind::MainSuite, StoredTree::open(&workspace.store, base_tree)?.files());
    let mut executor = TestExecutor::new(workspace.checkout(Role::Proof, cancel)?, None, cancel);
    let run = executor.run(Job::new(&check, base_tree, "the base", &()))?;
    let fails_unexplained = !run.passed() && run.failing().is_empty();
    Ok(if run.code.is_none() {
        Some(run.ending)
    } else if run.cannot_start || fails_unexplained || !run.works() {
        Some(run.first_error())
    } else {
        None
    })
}
