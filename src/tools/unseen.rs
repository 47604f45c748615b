//! A model that was shown a part of a file, and writes that part back, does not delete the rest.

use std::collections::{HashMap, HashSet};

use super::file;
use super::read_file::{self, LINE_BYTES};
use crate::edit::decode;
use crate::gate::{Stop, Target, WorkingCopy};
use crate::types::secrets::redact;
use crate::types::text::{count, pattern};
use crate::types::{Message, ToolCall};

/// No tool shows more at once, unless it is asked to.
const SHOWN_BYTES: usize = 10_000;
/// With no read on record, a rewrite that both keeps and drops this many lines was made from a part.
const MANY_LINES: usize = 20;

/// Refuses content that has a long line of the file only as far as `read_file` shows it.
pub(super) fn require_no_cut_line(target: &Target, before: &[u8], after: &[u8]) -> Result<(), Stop> {
    let (Some(old), Some(new)) = (decode(before), decode(after)) else { return Ok(()) };
    let [old_lines, new_lines] = [&old, &new].map(|text| HashSet::<&str>::from_iter(text.lines()));
    let rewritten = new_lines.difference(&old_lines).map(|line| line.len()).filter(|bytes| *bytes > LINE_BYTES / 2);
    let Some(longest) = rewritten.max().filter(|bytes| *bytes < LINE_BYTES + LINE_BYTES / 10) else { return Ok(()) };
    let is_cut = |line: &str| line.len() > LINE_BYTES.max(longest) && !new_lines.contains(line);
    old.lines().position(is_cut).map_or(Ok(()), |index| {
        Err(Stop::Refused(format!(
            "Not written: line {} of {} is longer than a read shows, and its end would be lost. Change only the part \
             that differs, with edit_file.",
            index + 1,
            target.name
        )))
    })
}

/// How a file got its new content.
pub(super) enum Typed<'a> {
    Whole,
    /// This text is in it, or in the command that wrote it.
    Part(&'a str),
}

/// Refuses a rewrite that drops lines which the model was never shown, though it was shown others.
pub(super) fn require_no_loss(
    copy: &WorkingCopy,
    history: &[Message],
    target: &Target,
    [before, after]: [&[u8]; 2],
    typed: Typed<'_>,
) -> Result<(), Stop> {
    let (Some(old), Some(new)) = (decode(before), decode(after)) else { return Ok(()) };
    let old = redact(&old);
    let is_about_it = |call: &ToolCall| {
        let path = call.arguments.get("path").and_then(|path| path.as_str());
        path.is_some_and(|path| copy.locate(path).is_ok_and(|named| named.name == target.name))
    };
    let known = Known::of(history, is_about_it);
    if known.is_whole {
        return Ok(());
    }
    let [old_counts, new_counts] = [&*old, &*new].map(|text| counted(text.lines()));
    let shown = counted(known.lines.iter().map(|(_, line)| *line).chain(known.printed));
    let times = |counts: &HashMap<&str, usize>, line: &str| counts.get(line.trim()).copied().unwrap_or(0);
    let is_lost = |line: &&str| times(&new_counts, line).max(times(&shown, line)) < times(&old_counts, line);
    let lost = old.lines().filter(is_lost).count();
    let repeats = |text: &str| text.lines().filter(|line| times(&old_counts, line) > 0).count();
    let is_written_back = match typed {
        Typed::Whole if known.was_read => true,
        Typed::Whole => {
            let was_printed = old_counts.keys().filter(|line| shown.contains_key(*line)).count() >= MANY_LINES;
            (was_printed || old.len() > SHOWN_BYTES) && repeats(&new).min(lost) >= MANY_LINES
        }
        Typed::Part(text) => repeats(text).min(lost) >= MANY_LINES,
    };
    if lost == 0 || !is_written_back {
        return Ok(());
    }
    Err(Stop::Refused(format!(
        "Not written: {} has {}, and this would delete some that you have not been shown. Change a part of it with \
         edit_file or replace_lines, or read all of it first.",
        target.name,
        count(old.lines().count(), "line")
    )))
}

/// The same for the files into which a command has written text of its own, as with a here-document.
pub(super) fn require_no_loss_by_command(copy: &WorkingCopy, history: &[Message], command: &str) -> Result<(), Stop> {
    if command.lines().count() < MANY_LINES {
        return Ok(());
    }
    for found in pattern!(r#"(?:>|\btee )\s*["']?([\w./-]+)"#).captures_iter(command) {
        let Ok(target) = copy.locate_file(&found[1]) else { continue };
        if !target.is_scratch
            && let Some(before) = copy.store.read(copy.tree(), &target.name)?
            && let Ok(Some(after)) = file::read_if_any(&target)
        {
            require_no_loss(copy, history, &target, [&before, &after], Typed::Part(command))?;
        }
    }
    Ok(())
}

/// What the model knows of one file.
#[derive(Default)]
struct Known<'a> {
    /// Each with its place, so that one which was shown twice counts once.
    lines: HashSet<(&'a str, &'a str)>,
    /// What commands have printed, of any file.
    printed: Vec<&'a str>,
    was_read: bool,
    /// Whether it has read or written the file in one piece, and no read was cut since.
    is_whole: bool,
}

impl<'a> Known<'a> {
    fn of(history: &'a [Message], is_about_it: impl Fn(&ToolCall) -> bool) -> Self {
        let mut known = Self::default();
        for (index, message) in history.iter().enumerate() {
            let Message::Assistant(reply) = message else { continue };
            for (call, result) in reply.calls.iter().zip(&history[index + 1..]) {
                let Message::Tool { text, .. } = result else { break };
                if call.arguments.contains_key("command") {
                    known.printed.extend(text.lines());
                } else if is_about_it(call) {
                    known.add(call, text);
                }
            }
        }
        known
    }

    fn add(&mut self, call: &'a ToolCall, result: &'a str) {
        if call.name != read_file::TOOL.name {
            self.is_whole |= result.starts_with("Created ");
            let written = ["new_string", "content"].into_iter().filter_map(|name| call.arguments.get(name)?.as_str());
            return self.lines.extend(written.flat_map(str::lines).map(|line| (call.id.as_str(), line)));
        }
        let numbered = |line: &'a str| line.split_once('\t').filter(|(number, _)| number.parse::<usize>().is_ok());
        let shown: Vec<_> = result.lines().filter_map(numbered).collect();
        if shown.is_empty() {
            return;
        }
        let is_cut = result.contains(" bytes cut") || shown.len() < result.lines().count();
        let last_asked = call.arguments.get("end_line").map(|line| line.as_u64().unwrap_or(0));
        let is_all = result.starts_with("1\t") && last_asked.is_none_or(|last| last > shown.len() as u64);
        self.is_whole = !is_cut && (is_all || self.is_whole);
        self.was_read = true;
        self.lines.extend(shown);
    }
}

/// Blank lines are left out.
fn counted<'a>(lines: impl Iterator<Item = &'a str>) -> HashMap<&'a str, usize> {
    let mut counts = HashMap::new();
    for line in lines.map(str::trim).filter(|line| !line.is_empty()) {
        *counts.entry(line).or_default() += 1;
    }
    counts
}
