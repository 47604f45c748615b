//! The tools as `agent mcp` serves them: without those that need a run, and with some that only look.

use super::catalogue::{TOOLS, look_up_among};
use super::{Answer, Arguments, Context, Kind, Reading, Run, Tool, edit_file, file, hooked};
use crate::edit::{Notebook, decode, numbered};
use crate::gate::Stop;
use crate::index::{File, Hit};
use crate::syntax::{self, Validity};
use crate::types::secrets::redact;
use crate::types::text::shorten;
use crate::types::{ToolCall, ToolSpec};

const NEED_A_RUN: [&str; 3] = ["update_plan", "delegate", "ask_user"];

const HITS: usize = 8;
const MOST_HITS: usize = 50;
const LINES_PER_HIT: usize = 12;
const LINE_CHARACTERS: usize = 200;

const VERIFY: Tool = Tool {
    name: "verify",
    description: include_str!("../prompts/tools/verify.md"),
    parameters: &[Kind::Text.optional("base")],
    run: Run::Asks,
};

static ADDED: [Tool; 4] = [
    VERIFY,
    Tool {
        name: "search",
        description: include_str!("../prompts/tools/search.md"),
        parameters: &[Kind::Text.required("query"), Kind::Number.optional("limit")],
        run: Run::Reads(search),
    },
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

fn all() -> impl Iterator<Item = &'static Tool> + Clone {
    TOOLS.iter().filter(|tool| !NEED_A_RUN.contains(&tool.name)).chain(&ADDED)
}

/// Each with whether it only reads.
pub(crate) fn specs() -> Vec<(ToolSpec, bool)> {
    all().map(|tool| (tool.spec(), !matches!(tool.run, Run::Acts(_)))).collect()
}

/// If `call` asks for the proof, which the server runs itself: the base that it names, or an empty text.
pub(crate) fn base_to_verify(call: &ToolCall) -> Result<Option<&str>, Stop> {
    if call.name != VERIFY.name {
        return Ok(None);
    }
    let arguments = Arguments::check(VERIFY.name, VERIFY.parameters, &call.arguments).map_err(Stop::Refused)?;
    Ok(Some(arguments.text("base").trim()))
}

pub(crate) fn run(context: &mut Context<'_, '_>, call: &ToolCall) -> Result<Answer, Stop> {
    let (run, arguments) = look_up_among(all(), call)?;
    hooked(context, call, |context| run.with(context, call, &arguments))
}

fn search(reading: &Reading<'_, '_>, arguments: &Arguments<'_>) -> Result<Answer, Stop> {
    let query = arguments.text("query");
    if query.trim().is_empty() {
        return Err(Stop::Refused("The query is empty.".into()));
    }
    let limit = arguments.number("limit").unwrap_or(HITS);
    if !(1..=MOST_HITS).contains(&limit) {
        return Err(Stop::Refused(format!("`limit` is from 1 to {MOST_HITS}.")));
    }
    let copy = reading.copy;
    let listing = copy.listing()?;
    let files = File::among(&listing, copy.shown(&listing).filter(|file| !copy.secret_files.withholds(file.path)));
    let hits = copy.index.search(&files, query, limit, reading.cancel, &|_, _| {})?.hits;
    let mut text = String::new();
    for Hit { file, start_line, end_line, symbol, .. } in &hits {
        // The index counts the lines of a notebook's JSON, and the tools those of its cells.
        if Notebook::is_named(file.path()) {
            text += &format!("{}\n\n", file.path());
            continue;
        }
        text += &format!("{}:{start_line}-{end_line} {}\n", file.path(), symbol.as_deref().unwrap_or_default());
        let source = redact(&copy.index.text(file)?.unwrap_or_default()).into_owned();
        let lines = (1..=*end_line).zip(source.lines()).skip(start_line - 1).take(LINES_PER_HIT);
        text.extend(lines.map(|(number, line)| numbered(number, &shorten(line, LINE_CHARACTERS)) + "\n"));
        text.push('\n');
    }
    Ok(if text.is_empty() { "Nothing matches.".into() } else { text }.into())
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
    match decode(&bytes).map_or(Validity::Unchecked, |text| syntax::check(name, None, &text)) {
        Validity::Valid => Ok(format!("{name}: the syntax is valid.").into()),
        Validity::Unchecked => Ok(format!("{name}: unchecked, since no parser takes this file.").into()),
        Validity::Warning(doubt) => Ok(format!("{name} may have a syntax error: {doubt}").into()),
        Validity::Invalid(error) => Err(Stop::Refused(format!("{name} has a syntax error:\n{error}"))),
    }
}
