use std::path::Path;

use super::{Answer, Arguments, Kind, Reading, Run, Tool, block, file};
use crate::edit::decode;
use crate::gate::Stop;
use crate::index::{File, Occurrence};
use crate::types::secrets::redact;
use crate::types::text::{count, headline, list, shorten};

/// For the definitions, and again for the uses.
const SECTION_BYTES: usize = 3000;
const BODY_BYTES: usize = 5000;
const LINE_CHARACTERS: usize = 160;
const LINES_PER_FILE: usize = 8;

pub(super) const TOOL: Tool = Tool {
    name: "find_symbol",
    description: include_str!("../prompts/tools/find_symbol.md"),
    // Small models call it as they call `search_code`.
    parameters: &[Kind::Text.required("name").or_named("query"), Kind::Text.unlisted("path")],
    run: Run::Reads(run),
};

fn run(reading: &Reading<'_, '_>, arguments: &Arguments<'_>) -> Result<Answer, Stop> {
    let name = arguments.text("name").split('<').next().unwrap_or_default();
    let name = name.trim().trim_end_matches("()").trim_end_matches('!');
    if name.is_empty() || name.contains(char::is_whitespace) {
        return Err(Stop::Refused(
            "Give one name, such as total or Cart.total. For other text use search_code.".into(),
        ));
    }
    let copy = reading.copy;
    let path = arguments.text("path");
    let within = if path.is_empty() { String::new() } else { copy.locate(path)?.name };
    let listing = copy.listing()?;
    let files = File::among(&listing, copy.shown(&listing).filter(|file| Path::new(file.path).starts_with(&within)));
    let found = match reading.copy.index.occurrences(&files, name, reading.cancel) {
        Ok(found) => found,
        Err(error) => {
            reading.cancel.check()?;
            return Err(Stop::Refused(format!("Use search_code instead: {}", headline(&error.to_string(), 300))));
        }
    };
    if found.definitions.is_empty() && found.uses.is_empty() {
        let name = shorten(name, LINE_CHARACTERS);
        let place = if arguments.text("path").is_empty() { "" } else { " there" };
        return Ok(format!("No code{place} defines or uses {name}. Case matters; search_code finds any text.").into());
    }
    let mut text = section("Definitions", &found.definitions);
    if let [only] = &found.definitions[..] {
        text += &body(reading, only).unwrap_or_default();
    }
    text += &section("Uses", &found.uses);
    if !found.unread.is_empty() {
        text += &format!("[also in {}]\n", list(&found.unread, 10));
    }
    Ok(text.into())
}

/// It is what the model would read next. Of a long one, only the last line.
fn body(reading: &Reading<'_, '_>, definition: &Occurrence) -> Option<String> {
    let bytes = file::read_if_any(&reading.copy.locate_file(&definition.path).ok()?).ok()??;
    let text = redact(&decode(&bytes)?).into_owned();
    let lines: Vec<_> = text.lines().collect();
    let numbered = |index: usize| format!("{}-{}\n", index + 1, shorten(lines[index].trim_end(), LINE_CHARACTERS));
    let mut block = block::under(&lines, definition.line - 1);
    let whole: String = block.clone().map(numbered).collect();
    if whole.len() <= BODY_BYTES.min(reading.context_budget / 2) {
        Some(whole)
    } else {
        block.next_back().map(numbered)
    }
}

fn section(title: &str, occurrences: &[Occurrence]) -> String {
    let mut text = format!("{title}:{}\n", if occurrences.is_empty() { " none" } else { "" });
    let mut cut = Vec::new();
    for in_file in occurrences.chunk_by(|a, b| a.path == b.path) {
        if text.len() > SECTION_BYTES {
            cut.push(&in_file[0].path);
            continue;
        }
        text += &format!("{}\n", in_file[0].path);
        for Occurrence { line, text: source, scope, .. } in in_file.iter().take(LINES_PER_FILE) {
            let scope = if scope.is_empty() { String::new() } else { format!("  [in {scope}]") };
            text += &format!("{line}:{}{scope}\n", shorten(source, LINE_CHARACTERS));
        }
        if in_file.len() > LINES_PER_FILE {
            text += &format!("[{} not shown]\n", count(in_file.len() - LINES_PER_FILE, "more line"));
        }
    }
    if cut.is_empty() { text } else { format!("{text}[cut: more in {}]\n", list(&cut, 15)) }
}
