use std::time::Duration;

use super::{Arguments, Context, Kind, Run, Tool, fitted};
use crate::gate::Stop;
use crate::journal::Held;
use crate::types::text::list;

const DEFAULT_SECONDS: usize = 120;
const MOST_SECONDS: usize = 3600;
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
    let (output, admitted) = match context.left.held.take() {
        Some(held) => (held.output, context.gate.admit_tree(context.copy, &held.tree)),
        None => {
            let mut output = execute(context)?;
            let admitted = context.admit_changes(&mut output);
            (output, admitted)
        }
    };
    let undone = |why: String| format!("{output}\n{why}\nEvery change that the command made to files was undone.");
    match admitted {
        Ok(admitted) if admitted.paths.is_empty() => Ok(output),
        Ok(admitted) => Ok(format!("{output}\nChanged: {}\n{}", list(&admitted.paths, 20), list(&admitted.notes, 5))),
        Err(Stop::Refused(why)) => Err(Stop::Refused(undone(why))),
        Err(Stop::Rejected(why)) => Err(Stop::Rejected(undone(why))),
        Err(stop) => {
            if let Stop::Wait { tree: Some(tree), .. } = &stop {
                context.left.held = Some(Held { tree: tree.clone(), output, by_hook: false });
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
    let only_reads = context.gate.permit(context.copy, line)?;
    let failed_setup = if only_reads { None } else { context.copy.checkout.provision()? };
    let warning = failed_setup.map(|why| format!("Dependencies may be missing: {why}\n\n")).unwrap_or_default();
    let seconds =
        arguments.number("timeout").filter(|seconds| *seconds > 0).unwrap_or(DEFAULT_SECONDS).min(MOST_SECONDS);
    let finished =
        context.copy.checkout.shell.command(line).timeout(Duration::from_secs(seconds as u64)).run(context.cancel)?;
    let output = context.copy.checkout.relative(&finished.excerpt(usize::MAX));
    let output = fitted(context.copy, &output, OUTPUT_BYTES.min(context.context_budget * 9 / 10));
    Ok(format!("{warning}{output}\n[{}]", finished.ending()).trim_start_matches('\n').into())
}
