//! The model's tools. A mistake that the model can correct is a result, not a failure.

mod arguments;
mod block;
mod delegate;
mod edit_file;
mod file;
mod find_symbol;
mod hooked;
mod list_files;
mod long_output;
mod outside;
mod read_file;
mod replace_lines;
mod run_command;
mod run_tests;
mod scan;
mod search_code;
pub(crate) mod served;
mod update_plan;
mod write_file;

pub(crate) use edit_file::replace_in_file;
pub(crate) use hooked::hooked;
pub(crate) use list_files::{overview, provide_named_dependencies};
pub(crate) use long_output::{fitted, store, with_way_to_whole};

use crate::gate::{Gate, Stop};
use crate::journal::Held;
use crate::mcp::Servers;
use crate::proof::Prover;
use crate::types::secrets::MARKER;
use crate::types::text::headline;
use crate::types::{Cancel, Image, PlanStep, ToolCall, ToolSpec};
use arguments::{Arguments, Kind, Parameter};

static TOOLS: [Tool; 11] = [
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
];

struct Tool {
    name: &'static str,
    description: &'static str,
    /// The first one is what a person is shown of a call.
    parameters: &'static [Parameter],
    run: Run,
}

enum Run {
    /// It changes nothing, so several can run at once.
    Reads(fn(&Reading<'_, '_>, &Arguments<'_>) -> Result<Answer, Stop>),
    Acts(fn(&mut Context<'_, '_>, &Arguments<'_>) -> Result<String, Stop>),
    /// It needs the model, so the loop runs it.
    Asks,
}

impl Tool {
    fn spec(&self) -> ToolSpec {
        let parameters = arguments::schema(self.parameters);
        ToolSpec { name: self.name.into(), description: self.description.trim().into(), parameters }
    }
}

impl Run {
    fn with(&self, context: &mut Context<'_, '_>, call: &ToolCall, arguments: &Arguments<'_>) -> Result<Answer, Stop> {
        match self {
            Self::Reads(read) => {
                provide_named_dependencies(context.gate, std::slice::from_ref(call))?;
                read(
                    &Reading { gate: context.gate, cancel: context.cancel, context_budget: context.context_budget },
                    arguments,
                )
            }
            Self::Acts(act) => act(context, arguments).map(Answer::from),
            Self::Asks => Err(Stop::Refused("There is no model to ask here.".into())),
        }
    }
}

pub(crate) struct Answer {
    pub text: String,
    pub images: Vec<Image>,
}

impl From<String> for Answer {
    fn from(text: String) -> Self {
        Self { text, images: Vec::new() }
    }
}

/// What a call that only reads may use.
pub(crate) struct Reading<'c, 'r> {
    pub gate: &'c Gate<'r>,
    pub cancel: &'c Cancel,
    /// The bytes that its result may take.
    pub context_budget: usize,
}

/// What one call may use, and what it leaves for the journal.
pub(crate) struct Context<'c, 'r> {
    pub gate: &'c mut Gate<'r>,
    pub prover: &'c Prover,
    pub servers: &'c Servers,
    pub cancel: &'c Cancel,
    pub context_budget: usize,
    /// The tree that the model saw when it wrote the call.
    pub tree_at_reply: &'c str,
    /// A command that has run and whose change waits for approval. It comes back in when the run is resumed.
    pub held: Option<Held>,
    pub new_plan: Option<Vec<PlanStep>>,
}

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

pub(crate) fn is_delegation(call: &ToolCall) -> bool {
    call.name == delegate::TOOL.name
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
        let others =
            others.into_iter().map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        calls.first().map(read).into_iter().chain(others).collect()
    })
}

fn look_up(call: &ToolCall) -> Result<(&'static Run, Arguments<'_>), Stop> {
    if let Some(why) = &call.malformed {
        return Err(Stop::Refused(format!(
            "This call was not run: {why}. Send it again; if it was long, in smaller pieces."
        )));
    }
    let Some(tool) = TOOLS.iter().find(|tool| tool.name == call.name) else {
        let names = TOOLS.each_ref().map(|tool| tool.name).join(", ");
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
