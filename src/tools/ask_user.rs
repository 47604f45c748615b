use super::{Kind, Run, Tool};

pub(super) const TOOL: Tool = Tool {
    name: "ask_user",
    description: include_str!("../prompts/tools/ask_user.md"),
    parameters: &[Kind::Text.required("question")],
    run: Run::Asks,
};
