//! `agent action`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::output::{Output, to_stderr};
use super::runner_log::CommandsOff;
use super::summary;
use crate::action::{Action, Handled, Stage};
use crate::task::Session;
use crate::types::text::printable;
use crate::types::{Options, Result};

#[derive(Debug, Args)]
pub(super) struct ActionArgs {
    /// Do one stage alone, for a workflow of several jobs [default: all of them]
    #[arg(long, requires_ifs = [("work", "bundle"), ("publish", "bundle")])]
    stage: Option<Stage>,
    /// The folder for the run's journal, patch and reflection, which the publish stage reads
    #[arg(long, value_name = "DIR")]
    bundle: Option<PathBuf>,
    /// The label that starts a run
    #[arg(long, value_name = "NAME", default_value = "agent")]
    label: String,
    /// The label by which a maintainer accepts a pull request's test edits, in the verify stage
    #[arg(long, value_name = "NAME", default_value = "allow-test-edits")]
    test_edits_label: String,
    /// How often a pull request's failed CI may start a repair
    #[arg(long, value_name = "N", default_value_t = 2)]
    max_repairs: u32,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(
    arguments: ActionArgs,
    session: Session,
    output: Output,
    quiet: &mut Option<CommandsOff>,
) -> Result<u8> {
    let ActionArgs { stage, bundle, label, test_edits_label, max_repairs, options } = arguments;
    match (Action { stage, bundle, label, test_edits_label, most_repairs: max_repairs, options }).handle(session)? {
        Handled::Ran(outcome) => summary::print(&outcome, None, output).map(|()| outcome.status.exit_code()),
        Handled::Verified(outcome, annotations) => {
            CommandsOff::annotate(quiet, &annotations);
            summary::print(&outcome, None, output).map(|()| outcome.status.exit_code())
        }
        Handled::Admitted => {
            output.result(&json!({"status": null, "proceed": true}), |_| "The work may begin.\n".into()).map(|()| 0)
        }
        Handled::Skipped(why) => {
            to_stderr(&format!("Nothing to do: {}.\n", printable(&why)));
            output.result(&json!({"status": null, "proceed": false, "skipped": why}), |_| String::new()).map(|()| 0)
        }
    }
}
