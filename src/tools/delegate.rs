use super::{Kind, Run, Tool};

pub(super) const TOOL: Tool = Tool {
    name: "delegate",
    description: include_str!("../prompts/tools/delegate.md"),
    parameters: &[Kind::Text.required("question")],
    run: Run::Asks,
};
