//! Finding the text that an edit quotes: exactly, then without a copied gutter, then by its looks, then ignoring
//! whitespace.

use super::document::{Change, Document, Edited};
use super::refusal::{Refusal, ambiguous};
use super::{gutter, lookalike, loose, nearest};
use crate::types::text::count;

const SHIFTED: &str = "old_string had less indentation than its line, so check that of the new lines";

/// Replaces the one occurrence of `old`, or with `all` every one.
pub(crate) fn replace(file: &[u8], old: &str, new: &str, all: bool) -> Result<Edited, Refusal> {
    let document = Document::open(file)?;
    let old = document.normalize(old);
    let new = document.normalize(new);
    check_pair(&old, &new)?;
    let edited = |changes: Vec<Change>, how: &[&str]| {
        let mut notes: Vec<String> = how.iter().map(ToString::to_string).collect();
        if changes.len() > 1 {
            notes.push(count(changes.len(), "occurrence"));
        }
        let note = if notes.is_empty() { None } else { Some(notes.join("; ")) };
        Ok(Edited { bytes: document.apply(&changes)?, note })
    };
    if let Some(changes) = exact(&document, &old, &new, all, |_| true)? {
        if all
            && lookalike::is_plain(&old)
            && let Some(more) = lookalike::find(&document, &old, &new, all)?.filter(|it| it.len() > changes.len())
        {
            return edited(more, &[lookalike::MATCHED]);
        }
        let is_unclear = matches!(&changes[..], [only] if is_shifted(&document, only.range.start, &old, &new));
        return edited(changes, if is_unclear { &[SHIFTED] } else { &[] });
    }
    let bare = gutter::strip(&old).filter(|bare| !bare.trim().is_empty());
    let bare_new = bare.as_ref().map(|_| gutter::strip_replacement(&new));
    if let (Some(old), Some(Ok(new))) = (&bare, &bare_new) {
        check_pair(old, new)?;
        // A gutter stands before a whole line. Elsewhere the number was content, as in `2: "two"`.
        let starts_line = |at| document.text[document.line_start(document.line_at(at))..at].is_empty();
        if let Some(changes) = exact(&document, old, new, all, starts_line)? {
            return edited(changes, &[gutter::STRIPPED]);
        }
    }
    if let Some(changes) = lookalike::find(&document, &old, &new, all)? {
        return edited(changes, &[lookalike::MATCHED]);
    }
    if let Some(change) = loose::find(&document, &old, &new)? {
        return edited(vec![change], &[loose::MATCHED]);
    }
    if let (Some(old), Some(new)) = (&bare, bare_new)
        && let Some(change) = loose::find(&document, old, &new?)?
    {
        return edited(vec![change], &[gutter::STRIPPED, loose::MATCHED]);
    }
    Err(nearest::refusal(&document.text, bare.as_ref().unwrap_or(&old), &new))
}

/// A line that is quoted with too little indentation still matches, and the lines added to it may be meant to move with it.
fn is_shifted(document: &Document, at: usize, old: &str, new: &str) -> bool {
    let before = &document.text[document.line_start(document.line_at(at))..at];
    let is_inside_indent =
        !before.is_empty() && before.trim().is_empty() && (old.starts_with("  ") || old.starts_with('\t'));
    is_inside_indent && old.lines().count() == 1 && new.lines().count() > 1
}

fn check_pair(old: &str, new: &str) -> Result<(), Refusal> {
    if old.is_empty() {
        Err(Refusal("old_string is empty. Quote the text to replace; to create a file, use write_file.".into()))
    } else if old == new {
        Err(Refusal("old_string and new_string are the same, so nothing would change.".into()))
    } else {
        Ok(())
    }
}

fn exact(
    document: &Document,
    old: &str,
    new: &str,
    all: bool,
    allowed: impl Fn(usize) -> bool,
) -> Result<Option<Vec<Change>>, Refusal> {
    let text = &document.text;
    let mut starts: Vec<_> = text.match_indices(old).map(|(at, _)| at).filter(|at| allowed(*at)).collect();
    if let (false, &[only]) = (all, starts.as_slice()) {
        // A second occurrence may overlap the first.
        let next = text.ceil_char_boundary(only + 1);
        starts.extend(text[next..].find(old).map(|at| next + at).filter(|at| allowed(*at)));
    }
    if starts.len() > 1 && !all {
        let lines = starts.iter().map(|at| document.line_at(*at));
        return Err(Refusal(format!("{} Or set replace_all.", ambiguous("occurs", lines))));
    }
    let changes: Vec<_> = starts.iter().map(|&at| Change { range: at..at + old.len(), text: new.into() }).collect();
    Ok(if changes.is_empty() { None } else { Some(changes) })
}
