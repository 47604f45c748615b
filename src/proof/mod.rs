//! The checks, run by the harness on the exact tree that would be committed. `docs/proof.md` gives the rule.

mod base_passes;
mod base_trial;
mod baseline;
mod candidate;
mod check;
mod compare;
mod cross_check;
mod decide;
mod executor;
mod facts;
mod finding;
mod grader;
mod hook;
mod hook_files;
mod hook_managers;
mod hook_needs;
mod hook_variables;
mod hunks;
mod long_outputs;
mod merge_trial;
mod message_hooks;
mod prover;
mod readiness;
pub(crate) mod resolution;
mod stored_tree;
mod suite_runs;
mod test_edits;
mod test_files;
mod test_run;
#[cfg(test)]
mod tests;
mod try_out;
mod unpinned;
mod variants;

pub(crate) use base_trial::why_tests_cannot_decide;
pub(crate) use check::{FoundChecks, detect_tests_in, find_checks_in};
pub(crate) use compare::has_name;
pub(crate) use cross_check::BlindTests;
pub(crate) use finding::{Finding, Proof};
pub(crate) use grader::{Grader, changed_test_files};
pub(crate) use hook::{GitHook, PRE_PUSH, Push};
pub(crate) use merge_trial::MergeTrial;
pub(crate) use message_hooks::{MessageHooks, Wording};
pub(crate) use prover::{Prover, Terms};
pub(crate) use test_edits::visible_test_edits;
pub(crate) use test_run::own_name;
