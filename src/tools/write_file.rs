use super::unseen::Typed;
use super::{Kind, Run, Tool, file, unseen};
use crate::edit;

pub(super) const TOOL: Tool = Tool {
    name: "write_file",
    description: include_str!("../prompts/tools/write_file.md"),
    parameters: &[Kind::Text.required("path"), Kind::Text.required("content")],
    run: Run::Acts(|context, arguments| {
        let target = context.copy.locate_file(arguments.text("path"))?;
        let before = file::read_if_any(&target)?;
        let edited = edit::rewrite(before.as_deref(), arguments.text("content"))?;
        if let Some(before) = &before {
            unseen::require_no_cut_line(&target, before, &edited.bytes)?;
            unseen::require_no_loss(context.copy, context.history, &target, [before, &edited.bytes], Typed::Whole)?;
        }
        file::save(context.gate, context.copy, &target, before.as_deref(), edited)
    }),
};
