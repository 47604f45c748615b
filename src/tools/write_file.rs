use super::{Kind, Run, Tool, file};
use crate::edit;

pub(super) const TOOL: Tool = Tool {
    name: "write_file",
    description: include_str!("../prompts/tools/write_file.md"),
    parameters: &[Kind::Text.required("path"), Kind::Text.required("content")],
    run: Run::Acts(|context, arguments| {
        let target = context.copy.locate_file(arguments.text("path"))?;
        let before = file::read_if_any(&target)?;
        let edited = edit::rewrite(before.as_deref(), arguments.text("content"))?;
        file::save(context.gate, context.copy, &target, before.as_deref(), edited)
    }),
};
