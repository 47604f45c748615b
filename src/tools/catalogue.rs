//! The list of tools, and how a call finds its tool.

use super::{
    Answer, Arguments, Context, Reading, Run, Tool, ask_user, delegate, edit_file, find_symbol, hooked, list_files,
    outside, read_file, replace_lines, run_command, run_tests, search_code, update_plan, write_file,
};
use crate::gate::Stop;
use crate::types::secrets::MARKER;
use crate::types::text::headline;
use crate::types::threads::joined;
use crate::types::{ToolCall, ToolSpec};

pub(super) static TOOLS: [Tool; 12] = [
    list_files::TOOL,
    search_code::TOOL,
    find_symbol::TOOL,
    read_file::TOOL,
    edit_file::TOOL,
    replace_lines::TOOL,
    write_file::TOOL,
    run_command::TOOL,
    run_tests::TOOL,
    update_plan::TOOL,
    delegate::TOOL,
    ask_user::TOOL,
];

pub(crate) fn specs() -> Vec<ToolSpec> {
    TOOLS.iter().map(Tool::spec).collect()
}

/// The gist of a call, such as its path or its command.
pub(crate) fn subject(call: &ToolCall) -> String {
    let first = TOOLS.iter().find(|tool| tool.name == call.name).and_then(|tool| tool.parameters.first());
    headline(first.and_then(|first| call.arguments.get(first.name)?.as_str()).unwrap_or_default(), 120)
}

pub(crate) fn is_reader(name: &str) -> bool {
    TOOLS.iter().any(|tool| tool.name == name && matches!(tool.run, Run::Reads(_)))
}

/// The path that `call` writes to, if it is one of the edit tools.
pub(crate) fn edited_path(call: &ToolCall) -> Option<&str> {
    let edits = [edit_file::TOOL.name, replace_lines::TOOL.name, write_file::TOOL.name].contains(&call.name.as_str());
    if edits { call.arguments.get("path")?.as_str() } else { None }
}

/// The call for a command that a person has typed, and can stop when they like.
pub(crate) fn users_command(line: &str) -> ToolCall {
    let arguments = [("command".into(), line.into()), ("timeout".into(), run_command::MOST_SECONDS.into())];
    ToolCall { name: run_command::TOOL.name.into(), arguments: arguments.into_iter().collect(), ..ToolCall::default() }
}

pub(crate) fn reading_of(path: &str) -> ToolCall {
    let arguments = [("path".into(), path.into())].into_iter().collect();
    ToolCall { name: read_file::TOOL.name.into(), arguments, ..ToolCall::default() }
}

pub(crate) fn is_delegation(call: &ToolCall) -> bool {
    call.name == delegate::TOOL.name
}

pub(crate) fn is_for_the_user(name: &str) -> bool {
    name == ask_user::TOOL.name
}

pub(crate) fn question(call: &ToolCall) -> Result<&str, Stop> {
    Ok(look_up(call)?.1.text("question"))
}

/// Runs calls that only read, side by side.
pub(crate) fn read_all(reading: &Reading<'_, '_>, calls: &[ToolCall]) -> Vec<Result<Answer, Stop>> {
    let read = |call| match look_up(call)? {
        (Run::Reads(read), arguments) => read(reading, &arguments),
        (Run::Acts(_) | Run::Asks, _) => Err(Stop::Refused("Only tools that read can be used here.".into())),
    };
    std::thread::scope(|scope| {
        let others: Vec<_> = calls.iter().skip(1).map(|call| scope.spawn(move || read(call))).collect();
        let others = others.into_iter().map(joined);
        calls.first().map(read).into_iter().chain(others).collect()
    })
}

fn look_up(call: &ToolCall) -> Result<(&'static Run, Arguments<'_>), Stop> {
    if let Some(why) = &call.malformed {
        return Err(Stop::Refused(format!(
            "This call was not run: {why}. Send it again; if it was long, in smaller pieces."
        )));
    }
    look_up_among(TOOLS.iter(), call)
}

pub(super) fn look_up_among<'a>(
    tools: impl Iterator<Item = &'static Tool> + Clone,
    call: &'a ToolCall,
) -> Result<(&'static Run, Arguments<'a>), Stop> {
    let Some(tool) = tools.clone().find(|tool| tool.name == call.name) else {
        let names = tools.map(|tool| tool.name).collect::<Vec<_>>().join(", ");
        return Err(Stop::Refused(format!("There is no tool {}. The tools are: {names}.", headline(&call.name, 80))));
    };
    Ok((&tool.run, Arguments::check(tool.name, tool.parameters, &call.arguments).map_err(Stop::Refused)?))
}

pub(crate) fn run(context: &mut Context<'_, '_>, call: &ToolCall) -> Result<Answer, Stop> {
    hooked(context, call, |context| dispatch(context, call))
}

fn dispatch(context: &mut Context<'_, '_>, call: &ToolCall) -> Result<Answer, Stop> {
    if call.malformed.is_none() && context.servers.offers(&call.name) {
        return outside::run(context, call);
    }
    let (run, arguments) = look_up(call)?;
    let result = run.with(context, call, &arguments);
    let quotes_marker =
        call.arguments.get("old_string").and_then(|old| old.as_str()).is_some_and(|old| old.contains(MARKER));
    result.map_err(|stop| match stop {
        Stop::Refused(why) if quotes_marker => {
            Stop::Refused(format!("{why}\n{MARKER} is not in the file: it hides a credential. Quote other text."))
        }
        stop => stop,
    })
}
