use super::{Kind, Run, Tool};

pub(super) const TOOL: Tool = Tool {
    name: "run_tests",
    description: include_str!("../prompts/tools/run_tests.md"),
    parameters: &[Kind::Text.optional("filter")],
    run: Run::Acts(|context, arguments| {
        Ok(context.prover.try_out(context.gate.tree(), arguments.text("filter").trim())?)
    }),
};
