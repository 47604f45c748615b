//! `agent init`.

mod action_address;
mod ci;
mod workflow;

use std::fs;
use std::path::Path;

use clap::Args;
use serde_json::json;

use super::output::{Output, to_stderr};
use crate::ecosystem::DetectedSuite;
use crate::files::{temporary_folder, write_shared};
use crate::git::{Repo, Store};
use crate::proof::{FoundChecks, find_checks_in};
use crate::types::text::printable;
use crate::types::{Cancel, Context, Error, Result};
use action_address::ActionAddress;
use workflow::Workflow;

const SETTINGS: &str = "agent.toml";
const WORKFLOW: &str = ".github/workflows/agent.yml";
const LESSONS_WORKFLOW: &str = ".github/workflows/agent-lessons.yml";
const PROOF_WORKFLOW: &str = ".github/workflows/proof.yml";

#[derive(Debug, Args)]
pub(super) struct InitArgs {
    /// Also write workflows that turn a labelled issue into a pull request, prove every pull request, and learn from reviews
    #[arg(long)]
    github: bool,
    /// Of those, write only the one that proves, which needs no model
    #[arg(long, requires = "github", conflicts_with = "model")]
    proof_only: bool,
    /// Where the workflows find this project's action [default: where this program came from]
    #[arg(long, value_name = "OWNER/REPO@REF", requires = "github", value_parser = action_address::parse)]
    action: Option<String>,
    /// The workflow's model [default: yours, else that of a key that is set, else anthropic]
    #[arg(long, value_name = "PROVIDER[:NAME]", requires = "github")]
    model: Option<String>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
}

pub(super) fn run(arguments: InitArgs, dir: &Path, output: Output) -> Result<()> {
    let repo = Repo::discover(dir, &Cancel::default())?;
    let root = repo.root.clone();
    let found = find_checks(repo.clone())?;
    let test = found.suites.first().map(|suite| &suite.command);
    let choose = || Workflow::choose(arguments.model, &super::surroundings(dir)?.1);
    let workflow = if arguments.github && !arguments.proof_only { Some(choose()?) } else { None };

    let mut files = vec![(SETTINGS, settings(&found))];
    let is_address_given = arguments.action.is_some();
    let address = ActionAddress::choose(arguments.action, &[WORKFLOW, PROOF_WORKFLOW].map(|name| root.join(name)));
    if let Some(workflow) = &workflow {
        // A proof that needs review is for a person, and no reason for a repair.
        let text = workflow.text(&ci::names(&root, &[WORKFLOW, PROOF_WORKFLOW]), &repo)?;
        files.push((WORKFLOW, address.put_into(&text)));
        files.push((LESSONS_WORKFLOW, address.put_into(&workflow.for_lessons())));
    }
    if arguments.github {
        files.push((PROOF_WORKFLOW, address.put_into(include_str!("init/proof_workflow.yml"))));
    }
    let mut kept = Vec::new();
    files.retain_mut(|(name, text)| {
        let path = root.join(*name);
        if arguments.force || path.symlink_metadata().is_err() {
            return true;
        }
        let completed = if is_address_given { address.in_place_of_the_placeholder(&path) } else { None };
        let Some(completed) = completed else {
            kept.push(*name);
            return false;
        };
        *text = completed;
        true
    });
    files.iter().try_for_each(|(name, text)| write(&root, name, text))?;
    let written: Vec<_> = files.into_iter().map(|(name, _)| name).collect();

    let workflow = if written.contains(&WORKFLOW) { workflow } else { None };
    let address = if written.iter().any(|name| *name != SETTINGS) { Some(address) } else { None };
    if let Some(warning) = address.as_ref().and_then(ActionAddress::warning) {
        to_stderr(&format!("warning: {warning}\n"));
    }
    let next = next_steps(&written, &found, workflow.as_ref(), address.as_ref());
    let extra: Vec<_> = found.linters.iter().map(|check| &check.command).collect();
    output.result(&json!({"written": written, "kept": kept, "test": test, "extra": extra, "next": next}), |_| {
        let mut text: String = written.iter().map(|name| format!("Wrote {name}\n")).collect();
        text.extend(kept.iter().map(|name| format!("Kept {name}, which exists; --force replaces it\n")));
        text += if next.is_empty() { "" } else { "\nNext:\n" };
        text.extend(next.iter().zip(1..).map(|(step, number)| format!("  {number}. {}\n", printable(step))));
        text
    })
}

fn find_checks(repo: Repo) -> Result<FoundChecks> {
    let Some(head) = repo.commit_of("HEAD")? else { return Ok(FoundChecks::default()) };
    let objects = temporary_folder("agent-init-")?;
    let store = Store::open(repo, objects.path())?;
    find_checks_in(&store, &store.tree_of(&head)?, &[])
}

fn settings(FoundChecks { suites, linters }: &FoundChecks) -> String {
    let quoted = |command: &str| json!(command).to_string();
    let test = match &suites[..] {
        [] => "# test = \"make test\"".into(),
        [suite] if !suite.is_only_its_members && suite.further.is_empty() => {
            format!("test = {}", quoted(&suite.command))
        }
        _ => {
            let commands = suites.iter().flat_map(DetectedSuite::commands);
            let lines: String = commands.map(|command| format!("\n# test = {}", quoted(command))).collect();
            format!(
                "# While none is set, the suites of the packages that a change affects run, from among these:{lines}"
            )
        }
    };
    let mut extra = "# extra = [\"ruff check .\"]".into();
    if !linters.is_empty() {
        let lines =
            linters.iter().map(|check| format!("    {},  # {}\n", quoted(&check.command), check.source.escape_debug()));
        extra = format!("extra = [\n{}]", lines.collect::<String>());
    }
    let (start, rest) = include_str!("init/agent.toml").split_once("%test%").unwrap_or_default();
    format!("{start}{test}{}", rest.replace("%extra%", &extra))
}

fn write(root: &Path, name: &str, text: &str) -> Result<()> {
    if let Some(link) = Path::new(name).ancestors().skip(1).find(|folder| root.join(folder).is_symlink()) {
        let cause = format!("{} is a symbolic link, which GitHub does not follow", link.display());
        return Err(Error::usage(cause, "make it a folder"));
    }
    let path = root.join(name);
    let folder = path.parent().unwrap_or(root);
    fs::create_dir_all(folder).and_then(|()| write_shared(&path, text)).context(format!("write {name}"))
}

fn next_steps(
    written: &[&str],
    found: &FoundChecks,
    workflow: Option<&Workflow>,
    address: Option<&ActionAddress>,
) -> Vec<String> {
    let mut steps = Vec::new();
    if written.contains(&SETTINGS) {
        let commands = found.suites.iter().flat_map(DetectedSuite::commands).map(|command| format!("`{command}`"));
        steps.push(match commands.collect::<Vec<_>>().join(", ") {
            none if none.is_empty() => {
                format!("No test command was detected in the committed files: set `test` in {SETTINGS}.")
            }
            commands => format!("Check the test command in {SETTINGS}: {commands}."),
        });
        if !found.linters.is_empty() {
            let commands: Vec<_> = found.linters.iter().map(|check| format!("`{}`", check.command)).collect();
            steps.push(format!("Every change must also pass {}. `agent doctor` tries them.", commands.join(", ")));
        }
    }
    let files = match written {
        [] => return steps,
        [first @ .., last] if first.len() > 1 => format!("{} and {last}", first.join(", ")),
        _ => written.join(" and "),
    };
    let Some(address) = address else {
        steps.push(format!("Commit {files}, and push it before you use --pr."));
        steps.push("Run `agent doctor`, and then `agent task \"WHAT TO DO\"`.".into());
        return steps;
    };
    steps.extend(address.preparation());
    steps.extend(workflow.into_iter().flat_map(Workflow::preparations));
    steps.push(format!("Commit {files}, and push to the default branch."));
    if written.contains(&PROOF_WORKFLOW) {
        steps.push(
            "Create the label that accepts a pull request's test edits: `gh label create allow-test-edits`.".into(),
        );
    }
    if workflow.is_some() {
        steps.push("Create the label `agent` (`gh label create agent`), and put it on an issue.".into());
    }
    if written.contains(&LESSONS_WORKFLOW) {
        steps.push("For weekly lessons from your reviews: `gh variable set AGENT_LESSONS --body on`.".into());
    }
    steps
}
