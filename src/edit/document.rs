//! A file seen as text with `\n` line ends, and the way from a change of that text back to its bytes.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

use super::encoding::Encoding;
use super::placeholder;
use super::refusal::Refusal;

/// The file after an edit.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Edited {
    pub bytes: Vec<u8>,
    /// What the model should know about how its edit was read.
    pub note: Option<String>,
}

/// New text for a range of [`Document::text`].
pub(super) struct Change {
    pub range: Range<usize>,
    pub text: String,
}

pub(super) struct Document<'a> {
    pub text: String,
    bytes: &'a [u8],
    encoding: Encoding,
    /// Pairs of offsets in the text and in the bytes. From one pair to the next, both advance alike.
    anchors: Vec<(usize, usize)>,
    /// Where each `\n` is in the text, and what it stands for.
    line_ends: Vec<(usize, &'static str)>,
    /// Whether `\r` alone ends the lines. In a file that has any `\n`, a lone `\r` is content.
    bare_returns: bool,
}

impl<'a> Document<'a> {
    pub(super) fn open(bytes: &'a [u8]) -> Result<Self, Refusal> {
        let encoding = Encoding::detect(bytes)
            .ok_or_else(|| Refusal("This is a binary file, so it cannot be edited or overwritten as text.".into()))?;
        let decoded = encoding.decode(bytes);
        let bare_returns = decoded.contains('\r') && !decoded.contains('\n');
        let mut text = String::new();
        let mut anchors = vec![(0, encoding.bom)];
        let mut line_ends = Vec::new();
        let mut offset = encoding.bom;
        for (c, width) in decoded.chars().zip(encoding.widths(bytes).into_iter().map(usize::from)) {
            offset += width;
            let ending = match c {
                '\n' if text.ends_with('\r') => {
                    anchors.pop_if(|(at, _)| *at == text.len());
                    text.pop();
                    Some("\r\n")
                }
                '\n' => Some("\n"),
                '\r' if bare_returns => Some("\r"),
                _ => None,
            };
            line_ends.extend(ending.map(|ending| (text.len(), ending)));
            text.push(if ending.is_some() { '\n' } else { c });
            if width != c.len_utf8() || ending == Some("\r\n") {
                anchors.push((text.len(), offset));
            }
        }
        Ok(Self { text, bytes, encoding, anchors, line_ends, bare_returns })
    }

    /// The model's `text` with line ends like those of [`Self::text`].
    pub(super) fn normalize(&self, text: &str) -> String {
        let text = text.replace("\r\n", "\n");
        if self.bare_returns { text.replace('\r', "\n") } else { text }
    }

    pub(super) fn line_count(&self) -> usize {
        self.line_ends.len() + usize::from(self.lacks_final_newline())
    }

    /// The line, counted from 0, that holds a text offset.
    pub(super) fn line_at(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|(end, _)| *end < offset)
    }

    pub(super) fn line_start(&self, line: usize) -> usize {
        line.checked_sub(1).map_or(0, |above| self.line_ends.get(above).map_or(self.text.len(), |(end, _)| end + 1))
    }

    fn lacks_final_newline(&self) -> bool {
        !self.text.is_empty() && !self.text.ends_with('\n')
    }

    /// The change that puts `new` in place of whole lines, counted from 0. A missing final newline stays missing.
    pub(super) fn change_of_lines(&self, lines: Range<usize>, new: &[impl AsRef<str>]) -> Change {
        let mut range = self.line_start(lines.start)..self.line_start(lines.end);
        let mut text: String = new.iter().flat_map(|line| [line.as_ref(), "\n"]).collect();
        if lines.end == self.line_count() && self.lacks_final_newline() {
            if text.pop().is_none() {
                range.start = range.start.saturating_sub(1);
            } else if lines.is_empty() {
                text.insert(0, '\n');
            }
        }
        Change { range, text }
    }

    /// The file's bytes after `changes`, which are in order and apart. What a change repeats keeps its own bytes.
    pub(super) fn apply(&self, changes: &[Change]) -> Result<Vec<u8>, Refusal> {
        let mut splices = Vec::new();
        for (index, change) in changes.iter().enumerate() {
            placeholder::check(&self.text[change.range.clone()], &change.text)?;
            let Range { start, end } = change.range;
            // With its line end, the last line of a change compares equal to the same line elsewhere in it.
            let touches_next = changes.get(index + 1).is_some_and(|next| next.range.start == end);
            let line_end = if self.text[end..].starts_with('\n') && !touches_next { "\n" } else { "" };
            self.narrow(start..end + line_end.len(), &format!("{}{line_end}", change.text), &mut splices);
            // That line end is no part of the change, so lines added or removed after it go before it instead.
            if let Some((Change { range, text }, _)) = splices.last_mut().filter(|(last, _)| last.range.end > end) {
                *range = range.start - 1..end;
                if text.pop().is_some() {
                    text.insert(0, '\n');
                }
            }
        }
        let mut bytes = Vec::with_capacity(self.bytes.len());
        let mut copied = 0;
        for (Change { range, text }, ending) in splices {
            if text.contains(char::REPLACEMENT_CHARACTER) && self.encoding.is_lossy_for(self.bytes) {
                return Err(Refusal(
                    "In this file U+FFFD stands for bytes that do not decode, and writing it would lose them. Leave it \
                     where it is, or replace it with the character that was meant."
                        .into(),
                ));
            }
            let start = self.byte_offset(range.start);
            let end = self.byte_offset(range.end);
            bytes.extend(&self.bytes[copied..start]);
            bytes.extend(self.encoding.encode(&text.replace('\n', ending))?);
            copied = end;
        }
        bytes.extend(&self.bytes[copied..]);
        Ok(bytes)
    }

    /// Breaks a change into the parts of lines that really differ, each with the line end to write in it.
    fn narrow(&self, range: Range<usize>, new: &str, splices: &mut Vec<(Change, &'static str)>) {
        let old: Vec<_> = self.text[range.clone()].split_inclusive('\n').collect();
        let new: Vec<_> = new.split_inclusive('\n').collect();
        let mut at = range.start;
        for (_, old_lines, new_lines) in compare_lines(&old, &new).iter().map(DiffOp::as_tag_tuple) {
            for (old, new) in pair_up(&old[old_lines], &new[new_lines]) {
                if old != new {
                    let (head, tail) = common_ends(&old, &new);
                    let text = new[head..new.len() - tail].to_owned();
                    let appended = old.is_empty() && at > range.start;
                    let ending = self.ending_near(at - usize::from(appended));
                    splices.push((Change { range: at + head..at + old.len() - tail, text }, ending));
                }
                at += old.len();
            }
        }
    }

    fn ending_near(&self, offset: usize) -> &'static str {
        self.line_ends.get(self.line_at(offset)).or(self.line_ends.last()).map_or("\n", |(_, ending)| ending)
    }

    fn byte_offset(&self, offset: usize) -> usize {
        let (text, byte) = self.anchors[self.anchors.partition_point(|(text, _)| *text <= offset) - 1];
        byte + offset - text
    }
}

/// A diff of lines that settles for a coarser answer rather than take long.
pub(super) fn compare_lines(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    if let ([old], [new]) = (old, new)
        && old != new
    {
        return vec![DiffOp::Replace { old_index: 0, old_len: 1, new_index: 0, new_len: 1 }];
    }
    let deadline = Instant::now() + Duration::from_secs(2);
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline))
}

/// For each line of `new`, the line of `old` that it repeats.
pub(super) fn kept_lines(old: &[&str], new: &[&str]) -> Vec<Option<usize>> {
    let mut kept = vec![None; new.len()];
    for (tag, old_lines, new_lines) in compare_lines(old, new).iter().map(DiffOp::as_tag_tuple) {
        if tag == DiffTag::Equal {
            old_lines.zip(new_lines).for_each(|(old, new)| kept[new] = Some(old));
        }
    }
    kept
}

/// Pairs old lines with the new ones that take their place. The last go together, so that the last line end stays.
fn pair_up(old: &[&str], new: &[&str]) -> Vec<(String, String)> {
    let (Some((old_last, old)), Some((new_last, new))) = (old.split_last(), new.split_last()) else {
        return vec![(old.concat(), new.concat())];
    };
    let shared = old.len().min(new.len());
    let mut pairs: Vec<_> = old.iter().zip(new).map(|(old, new)| (old.to_string(), new.to_string())).collect();
    pairs.push((old[shared..].concat(), new[shared..].concat()));
    pairs.push((old_last.to_string(), new_last.to_string()));
    pairs
}

/// The lengths of the common start and, apart from it, the common end.
fn common_ends(old: &str, new: &str) -> (usize, usize) {
    fn common(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(old, new)| old == new).map(|(c, _)| c.len_utf8()).sum()
    }
    let head = common(old.chars().zip(new.chars()));
    (head, common(old[head..].chars().rev().zip(new[head..].chars().rev())))
}
