//! Whether a test command is fit to decide, going by one run on the base.

use super::check::Check;
use super::executor::{Job, TestExecutor};
use super::facts::CheckKind;
use crate::types::{Cancel, Result, TreeId};
use crate::workspace::{Role, StoredTree, Workspace};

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
    Ok(if run.code.is_none() {
        Some(run.ending)
    } else if run.cannot_start {
        Some(format!("it cannot start: {}", run.first_error()))
    } else if !run.passed() && run.failing().is_empty() {
        Some(format!("{}, and no report says which tests fail", run.ending))
    } else if !run.works() {
        Some(run.summary())
    } else {
        None
    })
}
