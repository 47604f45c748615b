//! The model's tools. A mistake that the model can correct is a result, not a failure.

mod arguments;
mod edit_file;
mod file;
mod list_files;
mod read_file;
mod replace_lines;
mod run_command;
mod run_tests;
mod search_code;
mod update_plan;
mod write_file;

pub(crate) use edit_file::replace_in_file;
pub(crate) use list_files::overview;

use crate::gate::{Gate, Stop};
use crate::journal::Held;
use crate::proof::Prover;
use crate::types::secrets::{MARKER, redact};
use crate::types::text::{clip, headline};
use crate::types::{Cancel, PlanStep, ToolCall, ToolSpec};
use arguments::{Arguments, Kind, Parameter};

/// No result is longer than this, whatever a tool's own, smaller limit lets through.
const RESULT_BYTES: usize = 40_000;

const TOOLS: [Tool; 9] = [
    list_files::TOOL,
    search_code::TOOL,
    read_file::TOOL,
    edit_file::TOOL,
    replace_lines::TOOL,
    write_file::TOOL,
    run_command::TOOL,
    run_tests::TOOL,
    update_plan::TOOL,
];

struct Tool {
    name: &'static str,
    description: &'static str,
    /// The first one is what a person is shown of a call.
    parameters: &'static [Parameter],
    run: fn(&mut Context<'_, '_>, &Arguments<'_>) -> Result<String, Stop>,
}

/// What one call may use, and what it leaves for the journal.
pub(crate) struct Context<'c, 'r> {
    pub gate: &'c mut Gate<'r>,
    pub prover: &'c Prover,
    pub cancel: &'c Cancel,
    /// The tree that the model saw when it wrote the call.
    pub tree_at_reply: &'c str,
    /// A command that has run and whose change waits for approval. It comes back in when the run is resumed.
    pub held: Option<Held>,
    pub new_plan: Option<Vec<PlanStep>>,
}

pub(crate) fn specs() -> Vec<ToolSpec> {
    let spec = |tool: &Tool| ToolSpec {
        name: tool.name.into(),
        description: tool.description.trim().into(),
        parameters: arguments::schema(tool.parameters),
    };
    TOOLS.iter().map(spec).collect()
}

/// The gist of a call, such as its path or its command.
pub(crate) fn subject(call: &ToolCall) -> String {
    let first = TOOLS.iter().find(|tool| tool.name == call.name).and_then(|tool| tool.parameters.first());
    headline(first.and_then(|first| call.arguments.get(first.name)?.as_str()).unwrap_or_default(), 120)
}

pub(crate) fn run(context: &mut Context<'_, '_>, call: &ToolCall) -> Result<String, Stop> {
    if let Some(why) = &call.malformed {
        return Err(Stop::Refused(format!(
            "This call was not run: {why}. Send it again; if it was long, in smaller pieces."
        )));
    }
    let Some(tool) = TOOLS.iter().find(|tool| tool.name == call.name) else {
        let names = TOOLS.map(|tool| tool.name).join(", ");
        return Err(Stop::Refused(format!("There is no tool {}. The tools are: {names}.", headline(&call.name, 80))));
    };
    let arguments = Arguments::check(tool.name, tool.parameters, &call.arguments).map_err(Stop::Refused)?;
    let quotes_marker =
        call.arguments.get("old_string").and_then(|old| old.as_str()).is_some_and(|old| old.contains(MARKER));
    (tool.run)(context, &arguments).map_err(|stop| match stop {
        Stop::Refused(why) if quotes_marker => {
            Stop::Refused(format!("{why}\n{MARKER} is not in the file: it hides a credential. Quote other text."))
        }
        stop => stop,
    })
}

/// `text` within the limit on a result.
pub(crate) fn capped(text: &str) -> String {
    clip(&redact(text), RESULT_BYTES).into_owned()
}
