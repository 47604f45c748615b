//! The text that stands for a notebook: each cell under a heading, with the start of what it printed.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::edit::refusal::Refusal;
use crate::types::text::{pattern, shorten, strip_ansi};

const OUTPUT: &str = "[output]";
const OUTPUT_LINES: usize = 10;
const OUTPUT_COLUMNS: usize = 160;
const FORMAT: &str = "Each cell starts with a line such as `[cell 2: code]`. A new one has no number: `[cell: code]` or \
    `[cell: markdown]`.";

static HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\[cell(?: ([0-9]{1,9}))?: (code|markdown|raw)\]\s*$"));

/// A heading, or a try at one.
static LIKE_A_HEADING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^\[cell *([0-9]+ *(:[ \w]*)?|(new *)?:[ \w]*)\]\s*$"));

/// One cell, as the text has it.
#[derive(Default)]
pub(super) struct Shown {
    /// From 1. `None` for a new cell.
    pub number: Option<usize>,
    pub kind: String,
    pub source: String,
    /// Each line with its mark.
    pub output: Vec<String>,
}

impl Shown {
    /// `None` if the cell could not be told from its neighbours in the text.
    pub fn of(number: usize, cell: &Value) -> Option<Self> {
        let kind = cell["cell_type"].as_str().filter(|kind| ["code", "markdown", "raw"].contains(kind))?;
        let source = joined(cell.get("source")?);
        if source.lines().any(|line| LIKE_A_HEADING.is_match(line) || line == OUTPUT) {
            return None;
        }
        let printed: Vec<_> = cell["outputs"].as_array().into_iter().flatten().map(in_words).collect();
        let lines: Vec<_> = printed.iter().flat_map(|text| text.lines()).collect();
        let marked =
            |line: &&str| format!("| {}", shorten(&strip_ansi(line).replace(['\r', '\0'], " "), OUTPUT_COLUMNS));
        let mut output: Vec<_> = lines.iter().take(OUTPUT_LINES).map(marked).collect();
        if lines.len() > OUTPUT_LINES {
            output.push(format!("| … and {} more lines", lines.len() - OUTPUT_LINES));
        }
        Some(Self { number: Some(number), kind: kind.into(), source, output })
    }

    pub fn without_output(&self) -> String {
        let number = self.number.map(|number| format!(" {number}")).unwrap_or_default();
        format!("[cell{number}: {}]\n{}\n", self.kind, self.source)
    }

    pub fn write_to(&self, text: &mut String) {
        *text += &self.without_output();
        if !self.output.is_empty() {
            *text += &format!("{OUTPUT}\n{}\n", self.output.join("\n"));
        }
    }
}

pub(super) fn parse(text: &str) -> Result<Vec<Shown>, Refusal> {
    let mut cells: Vec<Shown> = Vec::new();
    let mut is_output = false;
    for line in text.split_inclusive('\n') {
        let bare = line.trim_end_matches(['\r', '\n']);
        match (HEADING.captures(bare), cells.last_mut()) {
            (Some(found), _) => {
                let number = found.get(1).and_then(|digits| digits.as_str().parse().ok());
                cells.push(Shown { number, kind: found[2].into(), ..Shown::default() });
                is_output = false;
            }
            (None, _) if LIKE_A_HEADING.is_match(bare) => {
                return Err(Refusal(format!("`{bare}` is not a cell's heading. {FORMAT}")));
            }
            (None, None) if bare.trim().is_empty() => {}
            (None, None) => return Err(Refusal(format!("This text is in no cell of the notebook. {FORMAT}"))),
            (None, Some(_)) if bare == OUTPUT => is_output = true,
            (None, Some(cell)) if is_output => cell.output.push(bare.into()),
            (None, Some(cell)) => cell.source += line,
        }
    }
    for cell in &mut cells {
        cell.source.truncate(cell.source.strip_suffix('\n').unwrap_or(&cell.source).len());
    }
    Ok(cells)
}

pub(super) fn edited_output(line: &str) -> Refusal {
    let line = shorten(line, 100);
    Refusal(format!("What stands under {OUTPUT} cannot be changed, so this line would be lost: {line}\n{FORMAT}"))
}

/// A notebook has text as one string, or as a list of lines.
fn joined(text: &Value) -> String {
    let lines = text.as_array().map_or(std::slice::from_ref(text), Vec::as_slice);
    lines.iter().filter_map(Value::as_str).collect()
}

fn in_words(output: &Value) -> String {
    let mut kinds = output["data"].as_object().into_iter().flatten().map(|(kind, _)| kind);
    if let Some(picture) = kinds.find(|kind| kind.starts_with("image/")) {
        return format!("({picture}, not shown)");
    }
    match output["ename"].as_str() {
        Some(name) => format!("{name}: {}", joined(&output["evalue"])),
        None => joined(output.get("text").unwrap_or(&output["data"]["text/plain"])),
    }
}
