use std::borrow::Cow;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};

use super::list_files::{files_under, root_of};
use super::{Answer, Arguments, Kind, Reading, Run, Tool, block, file, scan};
use crate::edit::{Notebook, lookalike_pattern};
use crate::gate::Stop;
use crate::types::secrets::redact;
use crate::types::text::{count, list, shorten};
use crate::types::{Context as _, limits};

const RESULT_BYTES: usize = 6000;
/// Whole blocks spare the model a read, but nobody asked for them, so they get less room.
const WITH_BLOCKS_BYTES: usize = 3000;
const BLOCK_LINES: usize = 60;
const CONTEXT_LINES: usize = 2;
const MATCHES_WITH_CONTEXT: usize = 12;
const LINE_CHARACTERS: usize = 200;
/// Of a longer line, so much is shown on each side of its first few matches.
const AROUND_BYTES: usize = 80;
const MATCHES_IN_A_LINE: usize = 3;
/// Per file. More could not be shown anyway.
const LINES_KEPT: usize = 400;

pub(super) const TOOL: Tool = Tool {
    name: "search_code",
    description: include_str!("../prompts/tools/search_code.md"),
    parameters: &[Kind::Text.required("query"), Kind::Text.optional("path"), Kind::Flag.optional("regex")],
    run: Run::Reads(run),
};

fn run(reading: &Reading<'_, '_>, arguments: &Arguments<'_>) -> Result<Answer, Stop> {
    let query = arguments.text("query");
    let is_regex = arguments.flag("regex");
    if query.is_empty() || query.contains('\n') {
        return Err(Stop::Refused("The query must be one line, and not empty.".into()));
    }
    let pattern = if is_regex { query.into() } else { lookalike_pattern(query) };
    let matcher = RegexMatcherBuilder::new().case_smart(true).multi_line(true).crlf(true).build(&pattern);
    let matcher = matcher.map_err(|error| Stop::Refused(format!("Bad query: {error}")))?;
    let mut searcher = SearcherBuilder::new()
        .binary_detection(BinaryDetection::quit(0))
        .line_terminator(grep_matcher::LineTerminator::crlf())
        .before_context(CONTEXT_LINES)
        .after_context(CONTEXT_LINES)
        .build();
    let copy = reading.copy;
    let listing = copy.checkout.worktree.files()?;
    let target = copy.locate(arguments.text("path"))?;
    let files = files_under(copy, &listing, arguments.text("path"), &target)?;
    let (root, start) = root_of(copy, &target);
    let files: Vec<&str> = files.iter().filter_map(|name| name.strip_prefix(start)).collect();
    let mut matching = scan::matching(root, &files, &matcher, reading.cancel).context("search the files")?;
    // Their JSON spells quotes and line starts otherwise.
    let is_in_cells = |path: &&str| {
        Notebook::is_named(path)
            && other_text(path, &root.join(path)).is_some_and(|text| matcher.is_match(text.as_bytes()) == Ok(true))
    };
    matching.extend(files.into_iter().filter(is_in_cells));
    matching.sort();
    matching.dedup();
    reading.cancel.check()?;
    matching.retain(|path| !copy.secret_files.withholds(path));
    let mut found = Vec::new();
    let mut least_size = 0;
    for path in matching {
        let file = &root.join(path);
        let mut hits = Hits {
            path: format!("{start}{path}"),
            file: file.clone(),
            matcher: &matcher,
            lines: Vec::new(),
            matches: 0,
        };
        // Of the files that cannot be shown even in the shortest form, only the names are needed.
        if least_size > RESULT_BYTES {
            found.push(hits);
            continue;
        }
        match other_text(path, file) {
            Some(text) => searcher.search_slice(&matcher, text.as_bytes(), &mut hits).context("search a file")?,
            None if searcher.search_path(&matcher, file, &mut hits).is_err() => continue,
            None => {}
        }
        if hits.matches > 0 {
            least_size += hits.show(false, 3).len();
            found.push(hits);
        }
    }
    if !found.is_empty() {
        return Ok(render(&found).into());
    }
    let looks_like_a_pattern = !is_regex && query.contains(['|', '\\', '*']);
    let advice = if looks_like_a_pattern { " The query was literal; set regex=true for a pattern." } else { "" };
    Ok(format!("No match.{advice}").into())
}

/// What `read_file` would show of it. A link could lead anywhere.
fn read_if_small(path: &str, file: &Path) -> Option<Vec<u8>> {
    file.symlink_metadata().ok().filter(|found| found.is_file() && found.len() <= limits::FILE.bytes)?;
    Some(file::as_shown(path, &std::fs::read(file).ok()?).into_owned())
}

/// What is searched in place of the file, if that differs: a notebook's cells, or the text without its secrets. One
/// line of a private key cannot be told from other text, so the file is redacted as a whole.
fn other_text(path: &str, file: &Path) -> Option<String> {
    match redact(&String::from_utf8_lossy(&read_if_small(path, file)?)) {
        Cow::Borrowed(_) if !Notebook::is_named(path) => None,
        text => Some(text.into_owned()),
    }
}

/// A long line, cut down to what is around its matches.
fn around_matches(line: &str, matcher: &RegexMatcher) -> String {
    let mut parts: Vec<Range<usize>> = Vec::new();
    let mut matches = 0;
    let _ = matcher.find_iter(line.as_bytes(), |found| {
        let start = line.floor_char_boundary(found.start().saturating_sub(AROUND_BYTES));
        let end = line.ceil_char_boundary(found.end().min(found.start() + LINE_CHARACTERS) + AROUND_BYTES);
        match parts.last_mut() {
            Some(last) if last.end >= start => last.end = end,
            _ => parts.push(start..end),
        }
        matches += 1;
        matches < MATCHES_IN_A_LINE
    });
    let (Some(first), Some(last)) = (parts.first(), parts.last()) else { return shorten(line, LINE_CHARACTERS).into() };
    let [before, after] = [first.start > 0, last.end < line.len()].map(|is_cut| if is_cut { "…" } else { "" });
    format!("{before}{}{after}", parts.iter().map(|part| &line[part.clone()]).collect::<Vec<_>>().join(" … "))
}

/// A few matches come with the blocks that they open, or else with context. Of many it shows the matching lines alone,
/// or a few from each file.
fn render(found: &[Hits<'_>]) -> String {
    let are_few = found.iter().map(|hits| hits.matches).sum::<usize>() <= MATCHES_WITH_CONTEXT;
    if are_few {
        let text: String = found.iter().map(|hits| hits.with_blocks().show(true, usize::MAX)).collect();
        if text.len() <= WITH_BLOCKS_BYTES {
            return text;
        }
    }
    for (with_context, per_file) in [(are_few, usize::MAX), (false, usize::MAX), (false, 10)] {
        let text: String = found.iter().map(|hits| hits.show(with_context, per_file)).collect();
        if text.len() <= RESULT_BYTES {
            return text;
        }
    }
    let mut text = String::new();
    for (index, hits) in found.iter().enumerate() {
        if text.len() > RESULT_BYTES * 2 / 3 {
            let rest: Vec<_> = found[index..].iter().map(|hits| &hits.path).collect();
            return format!("{text}[cut: more in {}. Narrow the query or the path.]", list(&rest, 25));
        }
        text += &hits.show(false, 3);
    }
    text
}

#[derive(Clone)]
struct Hits<'a> {
    path: String,
    file: PathBuf,
    matcher: &'a RegexMatcher,
    /// Number, whether it matches, and text.
    lines: Vec<(u64, bool, String)>,
    matches: usize,
}

impl Hits<'_> {
    fn keep(&mut self, number: Option<u64>, matches: bool, bytes: &[u8]) -> io::Result<bool> {
        self.matches += usize::from(matches);
        if self.lines.len() < LINES_KEPT && (matches || !bytes.trim_ascii().is_empty()) {
            let line = String::from_utf8_lossy(bytes);
            let line = match shorten(line.trim_end(), LINE_CHARACTERS) {
                Cow::Owned(_) if matches => around_matches(line.trim_end(), self.matcher),
                short => short.into_owned(),
            };
            self.lines.push((number.unwrap_or_default(), matches, line));
        }
        Ok(true)
    }

    fn with_blocks(&self) -> Self {
        let mut whole = self.clone();
        let Some(bytes) = read_if_small(&self.path, &self.file).filter(|bytes| !bytes.contains(&0)) else {
            return whole;
        };
        let text = String::from_utf8_lossy(&bytes);
        let text = redact(&text);
        let lines: Vec<_> = text.lines().collect();
        let heads = self.lines.iter().filter(|line| line.1).map(|line| (line.0 as usize).saturating_sub(1));
        // Of a long block, the last line shows how much there is to read.
        let shown = |block: Range<usize>| if block.len() > BLOCK_LINES { block.end - 1..block.end } else { block };
        for index in heads.flat_map(|head| shown(block::under(&lines, head))) {
            whole.lines.push((index as u64 + 1, false, shorten(lines[index].trim_end(), LINE_CHARACTERS).into_owned()));
        }
        // The sort is stable, so a line that matches keeps its mark.
        whole.lines.sort_by_key(|line| line.0);
        whole.lines.dedup_by_key(|line| line.0);
        whole
    }

    fn show(&self, with_context: bool, most: usize) -> String {
        let mut text = format!("{}\n", self.path);
        let mut left = self.matches;
        for (number, matches, line) in self.lines.iter().filter(|line| with_context || line.1).take(most) {
            text += &format!("{number}{}{line}\n", if *matches { ':' } else { '-' });
            left -= usize::from(*matches);
        }
        if left > 0 {
            text += &format!("[{} not shown]\n", count(left, "more matching line"));
        }
        text
    }
}

impl Sink for Hits<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, line: &SinkMatch<'_>) -> io::Result<bool> {
        self.keep(line.line_number(), true, line.bytes())
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext<'_>) -> io::Result<bool> {
        self.keep(line.line_number(), false, line.bytes())
    }
}
