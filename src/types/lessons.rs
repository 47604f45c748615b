//! The lessons in an `AGENTS.md`, and what a change to them may do.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::likeness::agree;
use super::text::pattern;

const LESSONS_BYTES: usize = 3000;
static BULLET: LazyLock<Regex> = LazyLock::new(|| pattern(r"\A(?:[-*+]|[0-9]+[.)])\s+"));

/// One item of the list under the heading.
pub(crate) struct Point {
    /// Its first line, without the bullet.
    pub text: String,
    /// Counted from 0.
    pub lines: Range<usize>,
}

fn section(text: &str) -> Range<usize> {
    let start = pattern!(r"(?m)^## Lessons\b.*").find(text).map_or(text.len(), |heading| heading.end());
    start..pattern(r"(?m)^#{1,2} ").find_at(text, start).map_or(text.len(), |next| next.start())
}

pub(crate) fn points(text: &str) -> Vec<Point> {
    let section = section(text);
    let mut points: Vec<Point> = Vec::new();
    for (line, number) in text[section.clone()].lines().zip(text[..section.start].matches('\n').count()..) {
        if BULLET.is_match(line) {
            points.push(Point { text: without_bullet(line).into(), lines: number..number + 1 });
        } else if let Some(last) = points.last_mut().filter(|last| last.lines.end == number)
            && line.starts_with([' ', '\t'])
        {
            last.lines.end += 1;
        }
    }
    points
}

/// What `new` says that `old` does not, line by line.
pub(crate) fn added<'a>(old: &str, new: &'a str) -> Vec<&'a str> {
    let said = new.lines().filter(|line| !line.starts_with(['#', '@'])).map(without_bullet);
    let before: Vec<_> = old.lines().map(without_bullet).collect();
    said.filter(|line| !line.is_empty() && !before.contains(line)).collect()
}

fn without_bullet(line: &str) -> &str {
    let line = line.trim();
    BULLET.find(line).map_or(line, |bullet| &line[bullet.end()..])
}

pub(super) fn fault_in(old: &str, new: &str, turned_down: &[String]) -> Option<String> {
    if section(new).len() > LESSONS_BYTES.max(section(old).len()) || new.len() > old.len() + LESSONS_BYTES {
        return Some(format!("The lessons may take {LESSONS_BYTES} bytes. Merge or drop the weakest."));
    }
    let gist = |line: &str| {
        without_bullet(line).chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>()
    };
    let times = |text: &str, line: &str| text.lines().filter(|other| gist(other) == gist(line)).count();
    let mut points = new.lines().filter(|line| BULLET.is_match(line.trim_start()) && !gist(line).is_empty());
    if let Some(repeated) = points.find(|line| times(new, line) > times(old, line).max(1)) {
        return Some(format!("The file says this already: {repeated}"));
    }
    if let Some(again) = added(old, new).iter().find(|line| turned_down.iter().any(|other| agree(line, other))) {
        return Some(format!("The maintainers have turned this lesson down: {again}"));
    }
    let lessons = &old[section(old)];
    let mut others = old.lines().filter(|line| !lessons.contains(line));
    others.find(|line| !new.contains(line)).map(|line| format!("Only lessons may be removed, and this is none: {line}"))
}

#[test]
fn a_repeat_is_found_in_a_numbered_list() {
    let old = "## Lessons\n1. Run the tests.\n";
    let fault = fault_in(old, &format!("{old}2. Run the tests!\n"), &[]);
    assert_eq!(fault.as_deref(), Some("The file says this already: 1. Run the tests."));
}
