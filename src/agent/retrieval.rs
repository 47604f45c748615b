//! The code that the first message carries: the best chunks, then a ranked map of other likely places.

use crate::edit::Notebook;
use crate::index::{Hit, Index, Search};
use crate::prompts::{self, fill};
use crate::types::Result;
use crate::types::secrets::redact;
use crate::types::text::{fenced, shorten};

pub(super) const HITS: usize = 60;
const MOST_BYTES: usize = 12_000;
/// What a small repository gets. The model can read the rest of one in a step.
const LEAST_BYTES: usize = 1600;
const WORDS_PER_BYTE: usize = 100;
const SHARE_OF_WINDOW: usize = 16;
/// A file this short is shown whole.
const SHORT_FILE_BYTES: usize = 600;
const LEAST_CHUNK_BYTES: usize = 200;
const LINE_CHARACTERS: usize = 200;
/// Of the best score, what a chunk needs to be quoted, and to be in the map.
const QUOTED_SHARE: f32 = 0.5;
const MAPPED_SHARE: f32 = 0.25;
const FILES_WHEN_UNSURE: usize = 3;

/// `None` if nothing matches. `context_budget` is the model's window in bytes.
pub(super) fn likely_code(
    index: &Index,
    search: Search,
    context_budget: usize,
    rerank: impl FnOnce(&mut [Hit]),
) -> Result<Option<String>> {
    let mut found = search.finish()?;
    rerank(&mut found.hits);
    let Some(best) = found.hits.first().map(|hit| hit.score) else { return Ok(None) };
    let budget = (LEAST_BYTES + found.words / WORDS_PER_BYTE).min(MOST_BYTES).min(context_budget / SHARE_OF_WINDOW);
    let mut text = String::new();
    let mut whole = Vec::new();
    let mut others = Vec::new();
    for hit in found.hits.iter().filter(|hit| hit.score >= best * MAPPED_SHARE) {
        if whole.contains(&hit.file.path()) {
            continue;
        }
        let left = (budget * 3 / 4).saturating_sub(text.len()).min(budget / 2);
        if Notebook::is_named(hit.file.path())
            || !found.is_convincing
            || hit.score < best * QUOTED_SHARE
            || left < LEAST_CHUNK_BYTES
        {
            others.push(hit);
            continue;
        }
        // One line of a private key cannot be told from other text, so the file is redacted as a whole.
        let source = redact(&index.text(&hit.file)?.unwrap_or_default()).into_owned();
        if source.len() <= SHORT_FILE_BYTES.min(left) {
            whole.push(hit.file.path());
            text += &quote(hit.file.path(), &source, 1, usize::MAX, usize::MAX);
        } else {
            text += &quote(hit.file.path(), &source, hit.start_line, hit.end_line, left);
        }
    }
    let most_files = if found.is_convincing { usize::MAX } else { FILES_WHEN_UNSURE };
    for line in map(&others).into_iter().take(most_files) {
        if text.len() + line.len() <= budget {
            text += &line;
        }
    }
    Ok(if text.is_empty() { None } else { Some(fill(prompts::RETRIEVED, &[("found", text.trim_end())])) })
}

fn quote(path: &str, source: &str, first: usize, last: usize, context_budget: usize) -> String {
    let mut body = String::new();
    let mut end = first - 1;
    let mut note = "";
    for line in source.lines().take(last).skip(first - 1).map(|line| shorten(line, LINE_CHARACTERS)) {
        if end >= first && body.len() + line.len() > context_budget {
            note = " (it goes on)";
            break;
        }
        body.extend([&line, "\n"]);
        end += 1;
    }
    format!("{path}:{first}-{end}{note}\n{}\n", fenced("", &body))
}

/// A line for each file, best first: `path: symbol 10-20, 40-45`.
fn map(hits: &[&Hit]) -> Vec<String> {
    let mut files: Vec<(&str, Vec<String>)> = Vec::new();
    for hit in hits {
        let symbol = hit.symbol.as_ref().map(|symbol| format!("{symbol} ")).unwrap_or_default();
        // The index counts the lines of its JSON, and the tools those of its cells.
        let is_notebook = Notebook::is_named(hit.file.path());
        let place =
            if is_notebook { "a notebook".into() } else { format!("{symbol}{}-{}", hit.start_line, hit.end_line) };
        match files.iter_mut().find(|(path, _)| *path == hit.file.path()) {
            Some(_) if is_notebook => {}
            Some((_, places)) => places.push(place),
            None => files.push((hit.file.path(), vec![place])),
        }
    }
    files.into_iter().map(|(path, places)| format!("{path}: {}\n", places.join(", "))).collect()
}
