//! The trailers of a message that nobody vouches for. They stay trailers, but close only the run's own issue, and
//! speak for no person.

use crate::github::markdown::{ISSUE, commit_text};
use crate::github::visible_characters;
use crate::types::text::pattern;

/// Each says that someone signed, wrote, read or tested the change, or is the harness's own to write.
const RESERVED: &str = r"(?im)^[ \t>*-]*(([\w]+[- ])*(signed[- ]?off|reviewed|acked|approved|tested|authored|developed)[- ]by|reviewers?|on-behalf-of|agent-run)[ \t]*:.*\n?";

pub(super) fn without_signatures(text: &str) -> String {
    pattern(RESERVED).replace_all(&visible_characters(text), "").trim().into()
}

/// `body` without its last paragraph, and that paragraph's lines, if they are all trailers.
pub(super) fn split(body: &str) -> (&str, Vec<&str>) {
    let (before, last) = body.rsplit_once("\n\n").unwrap_or(("", body));
    let trailer = pattern(&format!(r"^([A-Za-z][\w-]*: +\S.*|[A-Za-z]+ +({ISSUE})\.?)$"));
    let lines: Vec<_> = last.trim().lines().map(str::trim_end).collect();
    let is_continued = |(index, line): (usize, &&str)| index > 0 && line.starts_with([' ', '\t']);
    if lines.iter().enumerate().all(|line| trailer.is_match(line.1) || is_continued(line)) {
        (before.trim_end(), lines)
    } else {
        (body, Vec::new())
    }
}

/// `own_issue` is as `#7`.
pub(super) fn screened(trailer: &str, own_issue: Option<&str>) -> String {
    let reference = pattern(&format!(r"^(?<key>[A-Za-z]+):? +(?<issue>{ISSUE})\.?$"));
    let safe = commit_text(trailer);
    match reference.captures(trailer) {
        Some(found) if safe == trailer || Some(&found["issue"]) == own_issue => {
            format!("{}: {}", &found["key"], &found["issue"])
        }
        Some(found) => format!("Refs: {}", &found["issue"]),
        // It was a closing word that lost its colon.
        None if !safe.contains(": ") && !safe.starts_with([' ', '\t']) => format!("Refs: {safe}"),
        None => safe,
    }
}
