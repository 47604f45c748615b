use std::cell::RefCell;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use regex::{Captures, Regex};

use super::{Arguments, Context, Kind, Run, Tool, fitted, unseen, update_lockfiles};
use crate::gate::{Review, Stop, WorkingCopy};
use crate::journal::Held;
use crate::shell::Script;
use crate::types::Event;
use crate::types::secrets::MARKER;
use crate::types::text::{keep_last_lines, list, pattern, strip_ansi};

const UNDONE: &str = "Every change that the command made to files was undone.";
pub(super) const BACKGROUND_ENDED: &str = "\nAll that ran in the background has been ended.";
const DEFAULT_SECONDS: usize = 120;
pub(super) const MOST_SECONDS: usize = 3600;
const STOPPED_BYTES: usize = 2000;
const OUTPUT_BYTES: usize = 10_000;
/// Linux passes no longer argument to a program.
const LINE_BYTES: usize = 128_000;

pub(super) const TOOL: Tool = Tool {
    name: "run_command",
    description: include_str!("../prompts/tools/run_command.md"),
    parameters: &[Kind::Text.required("command"), Kind::Number.optional("timeout")],
    run: Run::Acts(|context, arguments| gated(context, |context| execute(context, arguments))),
};

/// Puts what `execute` changes through the gate. After a wait for approval, it is not run again.
pub(super) fn gated(
    context: &mut Context<'_, '_>,
    execute: impl FnOnce(&mut Context<'_, '_>) -> Result<String, Stop>,
) -> Result<String, Stop> {
    let (output, admitted) = match context.effects.held.take() {
        Some(held) => (held.output, context.gate.admit_tree(context.copy, &held.tree)),
        None => {
            let mut output = execute(context)?;
            let admitted = context.admit_changes(&mut output);
            (output, admitted)
        }
    };
    let undone = |why: String| format!("{output}\n{why}\n{UNDONE}");
    match admitted {
        Ok(admitted) if admitted.paths.is_empty() => Ok(output),
        Ok(Review { paths, notes, amendment, .. }) => {
            Ok(format!("{output}\nChanged: {}\n{}{amendment}", list(&paths, 20), list(&notes, 5)))
        }
        Err(Stop::Refused(why)) => Err(Stop::Refused(undone(why))),
        Err(Stop::Rejected(why)) => Err(Stop::Rejected(undone(why))),
        Err(stop) => {
            if let Stop::Wait { tree: Some(tree), .. } = &stop {
                context.effects.held = Some(Held { tree: tree.clone(), output, by_hook: false });
            }
            Err(stop)
        }
    }
}

fn execute(context: &mut Context<'_, '_>, arguments: &Arguments<'_>) -> Result<String, Stop> {
    let line = arguments.text("command");
    if line.trim().is_empty() || line.len() > LINE_BYTES || line.contains('\0') {
        return Err(Stop::Refused(format!("A command must have 1 to {LINE_BYTES} bytes, and no NUL character.")));
    }
    let updated = update_lockfiles(context.gate, context.copy, context.prover)?;
    let only_reads = context.gate.permit(context.copy, line)?;
    let failed_setup = if only_reads { None } else { context.copy.checkout.provision()? };
    let warning = failed_setup.map(|why| format!("Dependencies may be missing: {why}\n\n")).unwrap_or_default();
    let seconds =
        arguments.number("timeout").filter(|seconds| *seconds > 0).unwrap_or(DEFAULT_SECONDS).min(MOST_SECONDS);
    let timeout = Duration::from_secs(seconds as u64);
    let checkout = &mut context.copy.checkout;
    let observer = context.observer;
    let latest = RefCell::new(Vec::new());
    let watcher = |bytes: &[u8]| {
        observer.see(Event::Output(bytes));
        keep_last_lines(&mut latest.borrow_mut(), bytes, STOPPED_BYTES);
    };
    watcher(b"");
    let had_background = checkout.background.is_some();
    let may_linger = had_background || Script::parse(line).has_background_job;
    checkout.expect_command(may_linger)?;
    let finished = if may_linger {
        // The base's tests must not meet what this starts.
        if checkout.shell.shares_loopback() {
            context.prover.wait_until_idle()?;
        }
        checkout.shell.run_in(&mut checkout.background, line, timeout, &watcher, context.cancel)
    } else {
        checkout.shell.command(line).timeout(timeout).on_output(&watcher).run(context.cancel)
    };
    let finished = match finished {
        Ok(finished) => finished,
        Err(error) => {
            let printed = checkout.relative(&strip_ansi(&String::from_utf8_lossy(&latest.borrow())));
            context.effects.printed_until_stopped = Some(without_secret_lines(context.copy, &printed));
            return Err(error.into());
        }
    };
    let ended = if had_background && checkout.background.is_none() { BACKGROUND_ENDED } else { "" };
    let output = without_secret_lines(context.copy, &context.copy.checkout.relative(&finished.excerpt(usize::MAX)));
    observer.see(Event::Printed(&output));
    observer.see(Event::Exited { succeeded: finished.succeeded(), ending: &finished.ending() });
    if let Err(stop) = unseen::require_no_loss_by_command(context.copy, context.history, line) {
        let tree = context.copy.tree().clone();
        context.copy.checkout.reload(&tree)?;
        return Err(match stop {
            Stop::Refused(why) => Stop::Refused(format!("{why}\n{UNDONE}")),
            other => other,
        });
    }
    let output = fitted(context.copy, &output, OUTPUT_BYTES.min(context.context_budget * 9 / 10));
    Ok(format!("{updated}{warning}{output}\n[{}]{ended}", finished.ending()).trim_start_matches('\n').into())
}

/// Hides what a search of the whole folder quotes from a secret file, however plain it is.
fn without_secret_lines(copy: &WorkingCopy, output: &str) -> String {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^([^\s:]+?)(:[0-9]+:|-[0-9]+-|:)(.+)$"));
    // The search may have started in any folder.
    let is_a_file = |path: &str| {
        copy.checkout.worktree.dir.join(path).is_file()
            || copy.listing().is_ok_and(|files| files.paths.iter().any(|whole| Path::new(whole).ends_with(path)))
    };
    let hide = |found: &Captures<'_>| {
        let path = found[1].trim_start_matches("./");
        let is_secret = copy.secret_files.withholds(path) && is_a_file(path);
        if is_secret { format!("{}{}{MARKER}", &found[1], &found[2]) } else { found[0].to_owned() }
    };
    QUOTED.replace_all(output, hide).into_owned()
}
