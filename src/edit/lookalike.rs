//! Text that a model cannot tell apart: a no-break space and a space, an accent in one character or in two.

use std::collections::HashMap;

use similar::DiffTag;
use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::document::{Change, Document, compare_lines};
use super::refusal::{Refusal, ambiguous};

pub(super) const MATCHED: &str = "matched though the file has other spaces or accents that look the same; they stay";
const SPACES: &str = " \u{a0}\u{2002}\u{2003}\u{2004}\u{2005}\u{2006}\u{2007}\u{2008}\u{2009}\u{200a}\u{202f}\u{205f}";

/// A regular expression for `text` and all that looks like it.
pub(crate) fn lookalike_pattern(text: &str) -> String {
    let pattern = |letter: &str| {
        let mut forms = vec![letter.to_owned(), letter.nfc().collect(), letter.nfd().collect()];
        forms.sort();
        forms.dedup();
        match &forms[..] {
            _ if is_space(letter) => format!("[{SPACES}]"),
            [only] => regex::escape(only),
            _ => format!("(?:{})", forms.iter().map(|form| regex::escape(form)).collect::<Vec<_>>().join("|")),
        }
    };
    letters(text).into_iter().map(pattern).collect()
}

/// The changes to what looks like `old`. What `new` repeats of `old` stays as the file spells it.
pub(super) fn find(document: &Document, old: &str, new: &str, all: bool) -> Result<Option<Vec<Change>>, Refusal> {
    let text = &document.text;
    if text.is_ascii() && old.is_ascii() {
        return Ok(None);
    }
    let mut folded = String::with_capacity(text.len());
    // From the start of each letter in the folded text to its start in the real one, where that is not implied.
    let mut shifts = vec![(0, 0)];
    let mut real_end = 0;
    for letter in letters(text) {
        fold_into(&mut folded, letter);
        real_end += letter.len();
        if !letter.is_ascii() {
            shifts.push((folded.len(), real_end));
        }
    }
    let real = |offset: usize| {
        let (in_folded, in_real) = shifts[shifts.partition_point(|(start, _)| *start <= offset) - 1];
        text.floor_char_boundary(in_real + offset - in_folded)
    };
    let old_letters = letters(old);
    let mut wanted = String::new();
    old_letters.iter().for_each(|letter| fold_into(&mut wanted, letter));
    let ranges = folded.match_indices(&wanted).map(|(at, _)| real(at)..real(at + wanted.len()));
    // A match that parts a letter from its accent is none.
    let ranges: Vec<_> = ranges
        .filter(|range| !text[range.start..].starts_with(is_joined) && !text[range.end..].starts_with(is_joined))
        .filter(|range| letters(&text[range.clone()]).len() == old_letters.len())
        .collect();
    if ranges.len() > 1 && !all {
        let lines = ranges.iter().map(|range| document.line_at(range.start));
        return Err(ambiguous("is not in the file exactly; text that looks the same occurs", lines));
    }
    let new_letters = letters(new);
    let mut kept = HashMap::new();
    for (tag, in_old, in_new) in compare_lines(&old_letters, &new_letters).iter().map(|step| step.as_tag_tuple()) {
        // A space between two changes may be equal by chance, and a no-break one must not stray into new code.
        let is_same_text = in_old.len() >= 4
            || (in_old.start, in_new.start) == (0, 0)
            || (in_old.end, in_new.end) == (old_letters.len(), new_letters.len());
        if tag == DiffTag::Equal {
            kept.extend(in_new.zip(in_old).filter(|(_, old)| is_same_text || !is_space(old_letters[*old])));
        }
    }
    let change = |range: std::ops::Range<usize>| {
        let spelt = letters(&text[range.clone()]);
        let letter = |(index, new): (usize, &&str)| kept.get(&index).map_or(*new, |old| spelt[*old]).to_owned();
        Change { text: new_letters.iter().enumerate().map(letter).collect(), range }
    };
    Ok(if ranges.is_empty() { None } else { Some(ranges.into_iter().map(change).collect()) })
}

/// Whether `text` is spelt as a model spells it when it means no form in particular.
pub(super) fn is_plain(text: &str) -> bool {
    is_nfc(text) && !text.contains(|c| c != ' ' && SPACES.contains(c))
}

/// Each character with the accents that follow it.
fn letters(text: &str) -> Vec<&str> {
    let starts = text.char_indices().filter(|(at, c)| *at == 0 || !is_joined(*c)).map(|(at, _)| at);
    let bounds: Vec<_> = starts.chain([text.len()]).collect();
    bounds.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect()
}

/// Hangul's vowels and final consonants join a letter too.
fn is_joined(c: char) -> bool {
    is_combining_mark(c) || ('\u{1160}'..='\u{11ff}').contains(&c)
}

fn is_space(letter: &str) -> bool {
    letter.chars().all(|c| SPACES.contains(c))
}

fn fold_into(folded: &mut String, letter: &str) {
    if letter.is_ascii() {
        folded.push_str(letter);
    } else if is_space(letter) {
        folded.push(' ');
    } else {
        folded.extend(letter.nfc());
    }
}
