//! The tools as `agent mcp` serves them: without those that need a run, and with two that only look.

use super::catalogue::TOOLS;
use super::{Answer, Arguments, Context, Kind, Reading, Run, Tool, edit_file, file, hooked};
use crate::edit::decode;
use crate::gate::Stop;
use crate::syntax::{self, Verdict};
use crate::types::text::headline;
use crate::types::{ToolCall, ToolSpec};

const NEED_A_RUN: [&str; 3] = ["update_plan", "delegate", "ask_user"];

static ADDED: [Tool; 2] = [
    Tool {
        name: "preview_patch",
        description: include_str!("../prompts/tools/preview_patch.md"),
        parameters: edit_file::TOOL.parameters,
        run: Run::Reads(preview_patch),
    },
    Tool {
        name: "verify_syntax",
        description: include_str!("../prompts/tools/verify_syntax.md"),
        parameters: &[Kind::Text.required("path")],
        run: Run::Reads(verify_syntax),
    },
];

fn all() -> impl Iterator<Item = &'static Tool> {
    TOOLS.iter().filter(|tool| !NEED_A_RUN.contains(&tool.name)).chain(&ADDED)
}

/// Each with whether it only reads.
pub(crate) fn specs() -> Vec<(ToolSpec, bool)> {
    all().map(|tool| (tool.spec(), matches!(tool.run, Run::Reads(_)))).collect()
}

pub(crate) fn run(context: &mut Context<'_, '_>, call: &ToolCall) -> Result<Answer, Stop> {
    let Some(tool) = all().find(|tool| tool.name == call.name) else {
        let names = all().map(|tool| tool.name).collect::<Vec<_>>().join(", ");
        return Err(Stop::Refused(format!("There is no tool {}. The tools are: {names}.", headline(&call.name, 80))));
    };
    let arguments = Arguments::check(tool.name, tool.parameters, &call.arguments).map_err(Stop::Refused)?;
    hooked(context, call, |context| tool.run.with(context, call, &arguments))
}

fn preview_patch(reading: &Reading<'_, '_>, arguments: &Arguments<'_>) -> Result<Answer, Stop> {
    let target = reading.copy.locate_file(arguments.text("path"))?;
    let before = file::read(reading.copy, &target)?;
    let [old, new] = ["old_string", "new_string"].map(|name| arguments.text(name));
    let edited = file::replace(&target.name, &before, old, new, arguments.flag("replace_all"))?;
    let review = reading.gate.reviewer.of_file(reading.copy, &target.name, Some(&before), &edited.bytes)?;
    let lines = [review.diff].into_iter().chain(edited.note).chain(review.notes).chain(["Nothing was written.".into()]);
    Ok(lines.collect::<Vec<_>>().join("\n").into())
}

fn verify_syntax(reading: &Reading<'_, '_>, arguments: &Arguments<'_>) -> Result<Answer, Stop> {
    let target = reading.copy.locate_file(arguments.text("path"))?;
    let bytes = file::read(reading.copy, &target)?;
    let name = &target.name;
    match decode(&bytes).map_or(Verdict::Unchecked, |text| syntax::check(name, None, &text)) {
        Verdict::Valid => Ok(format!("{name}: the syntax is valid.").into()),
        Verdict::Unchecked => Ok(format!("{name}: unchecked, since no parser takes this file.").into()),
        Verdict::Warning(doubt) => Ok(format!("{name} may have a syntax error: {doubt}").into()),
        Verdict::Invalid(error) => Err(Stop::Refused(format!("{name} has a syntax error:\n{error}"))),
    }
}
