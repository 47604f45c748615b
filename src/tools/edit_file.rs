use super::{Kind, Run, Tool, file};
use crate::gate::{Gate, Stop, WorkingCopy};

pub(super) const TOOL: Tool = Tool {
    name: "edit_file",
    description: include_str!("../prompts/tools/edit_file.md"),
    parameters: &[
        Kind::Text.required("path"),
        Kind::Text.required("old_string"),
        Kind::Text.required("new_string"),
        Kind::Flag.optional("replace_all"),
    ],
    run: Run::Acts(|context, arguments| {
        let [path, old, new] = ["path", "old_string", "new_string"].map(|name| arguments.text(name));
        replace_in_file(context.gate, context.copy, path, old, new, arguments.flag("replace_all"))
    }),
};

pub(crate) fn replace_in_file(
    gate: &mut Gate<'_>,
    copy: &mut WorkingCopy,
    path: &str,
    old: &str,
    new: &str,
    all: bool,
) -> Result<String, Stop> {
    let target = copy.locate_file(path)?;
    let before = file::read(copy, &target)?;
    let edited = file::replace(&target.name, &before, old, new, all)?;
    file::save(gate, copy, &target, Some(&before), edited)
}
