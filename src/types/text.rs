//! Cutting and cleaning text that came from outside.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::hash::Hash;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use regex::Regex;

use super::threads::lock;

/// Some hold a name from the repository, so there is no end to them.
const MOST_PATTERNS_KEPT: usize = 500;

/// A pattern that is written in the source, and compiled once.
macro_rules! fixed_pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| $crate::types::text::pattern($text));
        &*PATTERN
    }};
}
pub(crate) use fixed_pattern as pattern;

/// Compiles a pattern that the source puts together.
pub(crate) fn pattern(source: &str) -> Regex {
    static COMPILED: Mutex<BTreeMap<String, Regex>> = Mutex::new(BTreeMap::new());
    let compiled = || lock(&COMPILED);
    if let Some(known) = compiled().get(source) {
        return known.clone();
    }
    let new = Regex::new(source).expect("patterns in the source are valid");
    let mut all = compiled();
    if all.len() >= MOST_PATTERNS_KEPT {
        all.clear();
    }
    all.insert(source.into(), new.clone());
    new
}

/// A [`pattern`] in which `\w` takes every character beyond ASCII. Unicode's own class is most of the time that a
/// pattern takes to compile.
pub(crate) fn loose_pattern(source: &str) -> Regex {
    pattern(&source.replace(r"\w", "[[:word:][:^ascii:]]"))
}

/// At most about `limit` bytes of `text`: its head and, since failures come last, a longer tail. The cut is marked.
pub(crate) fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let head = &text[..text.floor_char_boundary(limit / 3)];
    let tail = &text[text.ceil_char_boundary(text.len() - (limit - limit / 3))..];
    // Whole lines read better, unless keeping to them would cost much of the limit.
    let head = head.rfind('\n').filter(|end| head.len() - end < 200).map_or(head, |end| &head[..end]);
    let tail =
        tail.split_once('\n').filter(|(part, rest)| part.len() < 200 && !rest.is_empty()).map_or(tail, |cut| cut.1);
    format!("{head}\n[… {} bytes cut …]\n{tail}", text.len() - head.len() - tail.len()).into()
}

/// The first `limit` characters of `text`, the last of them an ellipsis if there were more.
pub(crate) fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if text.chars().nth(limit).is_none() {
        return text.into();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect::<String>().into()
}

/// The first line that says something, cut to `limit` characters.
pub(crate) fn headline(text: &str, limit: usize) -> String {
    shorten(text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default(), limit).into_owned()
}

/// `a, b and 3 more`.
pub(crate) fn list(names: &[impl AsRef<str>], limit: usize) -> String {
    let shown = names.iter().take(limit).map(|name| shorten(name.as_ref(), 200)).collect::<Vec<_>>().join(", ");
    if names.len() > limit { format!("{shown} and {} more", names.len() - limit) } else { shown }
}

/// Adds `bytes` to `kept`, and drops whole lines from its start until it fits. Half a line could be half a secret.
pub(crate) fn keep_last_lines(kept: &mut Vec<u8>, bytes: &[u8], limit: usize) {
    kept.extend_from_slice(&bytes[bytes.len().saturating_sub(2 * limit)..]);
    if let Some(excess @ 1..) = kept.len().checked_sub(limit) {
        let line_end = kept[excess..].iter().position(|byte| b"\r\n".contains(byte));
        kept.drain(..line_end.map_or(kept.len(), |at| excess + at));
    }
}

/// What a message names as `@path`, or as `@"path with spaces"`.
pub(crate) fn mentioned_paths(text: &str) -> Vec<&str> {
    let mention = pattern!(r#"(?:^|[\s(])@(?:"([^"\n]+)"|(\S*[^\s.,;:!?)]))"#);
    let paths = mention.captures_iter(text).filter_map(|found| found.get(1).or(found.get(2)));
    paths.map(|path| path.as_str().trim_start_matches("./")).collect()
}

/// Whether `word` is one of those in `list`, which has spaces between them.
pub(crate) fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

/// `1 file`, `2 files`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A program's output without its colours and cursor movements.
pub(crate) fn strip_ansi(text: &str) -> Cow<'_, str> {
    static CODES: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[()][0-9A-Z])"));
    if text.contains('\x1b') { CODES.replace_all(text, "") } else { text.into() }
}

/// `text` with every character that could steer a terminal or reorder a line spelt out, so that nothing is hidden.
pub(crate) fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\r' if chars.peek() == Some(&'\n') => {}
            '\n' | '\t' => safe.push(c),
            c if c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') => {
                let _ = write!(safe, "{}", c.escape_default());
            }
            c => safe.push(c),
        }
    }
    safe
}

/// `text` as a Markdown code block that nothing inside it can close.
pub(crate) fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(text).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end_matches('\n'))
}

pub(crate) fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// A text file as people save it: UTF-8, Windows-1252 or, with a BOM, UTF-16, and with any line ends.
pub(crate) fn from_saved(bytes: &[u8]) -> String {
    // A BOM overrides this choice.
    let encoding = if std::str::from_utf8(bytes).is_ok() { encoding_rs::UTF_8 } else { encoding_rs::WINDOWS_1252 };
    encoding.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}

/// The one of `known` that `wrong` most likely misspells.
pub(crate) fn closest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = known.into_iter().map(|name| (strsim::jaro_winkler(wrong, name), name));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// `word` as one word of a POSIX shell command.
pub(crate) fn shell_word(word: &str) -> String {
    let plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:=@,+".contains(c));
    if plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// The lines that differ, from 0, as pairs of an old range and a new one. No two pairs touch.
pub(crate) fn changed_lines<Line: Hash + Ord>(old: &[Line], new: &[Line]) -> Vec<(Range<usize>, Range<usize>)> {
    let deadline = Instant::now() + Duration::from_secs(2);
    let mut hunks: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    let (mut in_old, mut in_new) = (0, 0);
    for step in similar::capture_diff_slices_deadline(similar::Algorithm::Patience, old, new, Some(deadline)) {
        let (old, new) = (in_old..in_old + step.old_range().len(), in_new..in_new + step.new_range().len());
        (in_old, in_new) = (old.end, new.end);
        match hunks.last_mut() {
            _ if step.tag() == similar::DiffTag::Equal => {}
            Some(last) if last.0.end == old.start && last.1.end == new.start => {
                (last.0.end, last.1.end) = (old.end, new.end)
            }
            _ => hunks.push((old, new)),
        }
    }
    hunks
}
