use super::run_command::BACKGROUND_ENDED;
use super::{Kind, Run, Tool, update_lockfiles, with_way_to_whole};

pub(super) const TOOL: Tool = Tool {
    name: "run_tests",
    description: include_str!("../prompts/tools/run_tests.md"),
    parameters: &[Kind::Text.optional("filter")],
    run: Run::Acts(|context, arguments| {
        let updated = update_lockfiles(context.gate, context.copy, context.prover)?;
        // This run may stand in for the proof's, so it must not reach what the model has started.
        let checkout = &mut context.copy.checkout;
        let is_ended = checkout.shell.shares_loopback() && checkout.background.take().is_some();
        let shown = context.prover.try_out(context.copy.tree(), arguments.text("filter").trim())?;
        Ok(updated
            + &with_way_to_whole(context.copy, context.prover, &shown)
            + if is_ended { BACKGROUND_ENDED } else { "" })
    }),
};
