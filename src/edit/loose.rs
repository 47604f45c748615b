//! Matching whole lines that differ only in whitespace, and re-indenting their replacement.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::document::{Change, Document, kept_lines};
use super::nearest::excerpt;
use super::refusal::{Refusal, ambiguous};
use crate::types::text::pattern;

pub(super) const MATCHED: &str = "matched ignoring whitespace; re-indented to fit";
const TAB_WIDTHS: [usize; 4] = [4, 2, 8, 3];

/// The change to the one block that `old` matches but for whitespace, or `None` if there is no such block.
pub(super) fn find(document: &Document, old: &str, new: &str) -> Result<Option<Change>, Refusal> {
    let file: Vec<_> = document.text.lines().collect();
    let old: Vec<_> = old.lines().collect();
    let new: Vec<_> = new.lines().collect();
    let above = blank_run(old.iter());
    let below = blank_run(old.iter().rev());
    if above == old.len() {
        return Ok(None);
    }
    let core = &old[above..old.len() - below];
    let squeezed = |lines: &[&str]| -> Vec<String> { lines.iter().map(|line| squeeze(line)).collect() };
    let lines = squeezed(&file);
    let wanted = squeezed(core);
    let starts: Vec<_> =
        (0..).zip(lines.windows(core.len())).filter(|(_, it)| *it == wanted).map(|(at, _)| at).collect();
    let start = match starts[..] {
        [] => return Ok(None),
        [start] => start,
        _ => return Err(ambiguous("is not in the file exactly; ignoring whitespace it matches", starts.into_iter())),
    };
    // Blank lines quoted around the block count only as far as the file has them.
    let end = start + core.len();
    let real_above = above.min(blank_run(file[..start].iter().rev()));
    let real_below = below.min(blank_run(file[end..].iter()));
    let old = &old[above - real_above..old.len() - (below - real_below)];
    let new = &new[blank_run(new.iter()).min(above - real_above)..];
    let new = &new[..new.len() - blank_run(new.iter().rev()).min(below - real_below)];
    let block = start - real_above..end + real_below;
    let real = &file[block.clone()];
    match reindent(&file, real, old, new) {
        Some(lines) if lines != real => Ok(Some(document.change_of_lines(block, &lines))),
        _ => Err(Refusal(format!(
            "old_string matches these lines only if whitespace is ignored, and the indentation meant for new_string \
             is unclear. Quote them exactly:\n{}",
            excerpt(&file, block)
        ))),
    }
}

/// Spaces inside a string are content.
fn squeeze(line: &str) -> String {
    static PART: LazyLock<Regex> = LazyLock::new(|| pattern(r#"("(?:\\.|[^"])*"|'(?:\\.|[^'])*')|\s+"#));
    PART.replace_all(line.trim(), |found: &Captures<'_>| found.get(1).map_or(" ", |text| text.as_str()).to_owned())
        .into()
}

fn blank_run<'a>(lines: impl Iterator<Item = &'a &'a str>) -> usize {
    lines.take_while(|line| line.trim().is_empty()).count()
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn width(indent: &str, tab: usize) -> usize {
    indent.chars().map(|c| if c == '\t' { tab } else { 1 }).sum()
}

/// `new` indented as `real` is where `old` quotes it. Lines that the edit repeats stay as the file has them.
fn reindent(file: &[&str], real: &[&str], old: &[&str], new: &[&str]) -> Option<Vec<String>> {
    let pairs: Vec<_> = old
        .iter()
        .zip(real)
        .filter(|(old, _)| !old.trim().is_empty())
        .map(|(old, real)| (indent(old), indent(real)))
        .collect();
    let indented = |lines: &[&str]| {
        lines.iter().find(|line| !indent(line).is_empty() && !line.trim().is_empty()).map(|line| line.starts_with('\t'))
    };
    let tabs = indented(real).or_else(|| indented(file)).or_else(|| indented(new)).unwrap_or(false);
    let step = if tabs { indent_step(old.iter().chain(new)) } else { indent_step(file.iter()) };
    let whole = Shift::between(&pairs, step, tabs);
    // A quote often begins at the first word, and so lacks the first line's indentation alone.
    let first_is_bare = whole.is_none() && pairs.len() > 1 && pairs[0].0.is_empty();
    let rest =
        if first_is_bare { Shift::between(&pairs[1..], step, tabs).filter(|shift| shift.columns == 0) } else { None };
    let first_indent = if rest.is_some() { Some(pairs[0].1) } else { None };
    let shift = whole.or(rest);
    if shift.is_none() && !nests_alike(&pairs) {
        return None;
    }
    let place = |(index, (line, kept)): (usize, (&&str, Option<usize>))| {
        if let Some(kept) = kept {
            return Some(real[kept].to_owned());
        }
        let quoted = indent(line);
        let known = || pairs.iter().skip(usize::from(first_indent.is_some())).find(|pair| pair.0 == quoted);
        let placed = match first_indent {
            _ if line.trim().is_empty() => return Some(String::new()),
            Some(first) if index == 0 && quoted.is_empty() => first.to_owned(),
            _ => known().map(|pair| pair.1.to_owned()).or_else(|| shift.as_ref()?.apply(quoted))?,
        };
        Some(placed + &line[quoted.len()..])
    };
    new.iter().zip(kept_lines(old, new)).enumerate().map(place).collect()
}

/// Whether quoted and real indents rise and fall together, as when two spaces were quoted for four.
fn nests_alike(pairs: &[(&str, &str)]) -> bool {
    let mut levels: Vec<_> = pairs.iter().map(|(quoted, real)| (width(quoted, 8), width(real, 8))).collect();
    levels.sort_unstable();
    levels.dedup();
    levels.windows(2).all(|pair| pair[0].0 < pair[1].0 && pair[0].1 < pair[1].1)
}

/// The number of spaces by which these lines first go one level deeper.
fn indent_step<'a>(lines: impl Iterator<Item = &'a &'a str>) -> Option<usize> {
    let spaced = lines.filter(|line| !line.trim().is_empty() && !line.starts_with('\t'));
    let widths: Vec<_> = spaced.map(|line| indent(line).len()).collect();
    widths.windows(2).map(|pair| pair[1].saturating_sub(pair[0])).find(|step| TAB_WIDTHS.contains(step))
}

/// What turns every quoted indent into the real one.
struct Shift {
    columns: isize,
    tab_width: usize,
    tabs: bool,
}

impl Shift {
    fn between(pairs: &[(&str, &str)], step: Option<usize>, tabs: bool) -> Option<Self> {
        let uniform = |tab_width| {
            let mut shifts = pairs
                .iter()
                .map(|(quoted, real)| width(real, tab_width).cast_signed() - width(quoted, tab_width).cast_signed());
            let columns = shifts.next()?;
            if shifts.all(|shift| shift == columns) { Some(Self { columns, tab_width, tabs }) } else { None }
        };
        step.and_then(uniform)
            .or_else(|| TAB_WIDTHS.into_iter().filter_map(uniform).min_by_key(|shift| shift.columns != 0))
    }

    fn apply(&self, indent: &str) -> Option<String> {
        let columns = width(indent, self.tab_width).checked_add_signed(self.columns)?;
        let tabs = if self.tabs { columns / self.tab_width } else { 0 };
        Some("\t".repeat(tabs) + &" ".repeat(columns - tabs * self.tab_width))
    }
}
