use super::unseen::Typed;
use super::{Arguments, Context, Kind, Run, Tool, file, unseen};
use crate::edit::{self, Edited, Notebook};
use crate::gate::Stop;

pub(super) const TOOL: Tool = Tool {
    name: "write_file",
    description: include_str!("../prompts/tools/write_file.md"),
    parameters: &[Kind::Text.required("path"), Kind::Text.required("content")],
    run: Run::Acts(run),
};

fn run(context: &mut Context<'_, '_>, arguments: &Arguments<'_>) -> Result<String, Stop> {
    let target = context.copy.locate_file(arguments.text("path"))?;
    let content = arguments.text("content");
    let before = file::read_if_any(&target)?;
    let rewrite = |before: &[u8]| {
        let edited = edit::rewrite(Some(before), content)?;
        unseen::require_no_cut_line(&target, before, &edited.bytes)?;
        unseen::require_no_loss(context.copy, context.history, &target, [before, &edited.bytes], Typed::Whole)?;
        Ok(edited)
    };
    let is_json = content.trim_start().starts_with('{');
    let edited = match before.as_ref().filter(|before| !before.is_empty()) {
        Some(before) if is_json => {
            require_outputs_kept(&target.name, before, content).and_then(|()| rewrite(before))?
        }
        Some(before) => file::edit_as_shown(&target.name, before, rewrite)?,
        None if Notebook::is_named(&target.name) && !is_json => {
            Edited { bytes: Notebook::of_text(content)?, note: None }
        }
        None => edit::rewrite(None, content)?,
    };
    file::save(context.gate, context.copy, &target, before.as_deref(), edited)
}

/// A read shows too little of a notebook's outputs for them to be written back.
fn require_outputs_kept(path: &str, before: &[u8], content: &str) -> Result<(), Stop> {
    if Notebook::open(path, before).is_some_and(|notebook| notebook.has_outputs()) && !content.contains("output_type") {
        return Err(Stop::Refused(format!(
            "Not written: {path} would lose its outputs. Give its cells as read_file shows them, or use edit_file."
        )));
    }
    Ok(())
}
