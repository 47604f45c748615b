//! `agent search`: the chunks of the working tree that best fit a question.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::Path;

use clap::Args;
use serde_json::json;

use super::output::{Output, to_stderr};
use super::style::{ACCENT, FAINT, Paint, STRONG};
use super::{embeddings, index, input};
use crate::index::{Hit, RERANKED};
use crate::types::{Error, Result};

#[derive(Debug, Args)]
pub(super) struct SearchArgs {
    /// Words, names, a bug report or a stack trace, or - to read it from standard input
    query: OsString,
    /// Show at most N chunks
    #[arg(long, value_name = "N", default_value = "10")]
    limit: NonZeroUsize,
}

pub(super) fn run(arguments: &SearchArgs, dir: &Path, output: Output) -> Result<()> {
    let query = input::query(&arguments.query)?;
    if query.is_empty() {
        return Err(Error::usage("the query is empty", "say what to look for: agent search \"sales tax rounding\""));
    }
    let index::Opened { index, root, cancel } = index::open(dir)?;
    let files = index.working_files()?;
    let limit = arguments.limit.get();
    let mut hits =
        index::with_bar(|progress| index.search(&files, &query, limit.max(RERANKED), &cancel, progress))?.hits;
    embeddings::with_model(&root, &cancel, |embedder| {
        index.rerank(&query, &mut hits, |query, chunks| embedder.similarities(query, chunks, &cancel))
    })?;
    hits.truncate(limit);
    if hits.is_empty() && !output.json {
        to_stderr("Nothing matches.\n");
    }
    let results = hits.iter().map(|Hit { file, start_line, end_line, symbol, score }| {
        let score = (f64::from(*score) * 1e4).round() / 1e4;
        json!({"path": file.path(), "start_line": start_line, "end_line": end_line, "symbol": symbol, "score": score})
    });
    let results: Vec<_> = results.collect();
    output.result(&json!({"results": results}), |paint| hits.iter().map(|hit| line(hit, paint)).collect())
}

fn line(hit: &Hit, paint: Paint) -> String {
    let score = paint.text(FAINT, &format!("{:.2}", hit.score));
    let symbol = hit.symbol.as_ref().map(|symbol| format!("  {}", paint.text(STRONG, symbol))).unwrap_or_default();
    format!("{score}  {}:{}-{}{symbol}\n", paint.text(ACCENT, hit.file.path()), hit.start_line, hit.end_line)
}
