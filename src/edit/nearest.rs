//! Showing the real lines that come closest to text that is not in the file. Similarity suggests; it never applies.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::gutter::numbered;
use super::refusal::Refusal;
use crate::types::text::shorten;

const SHOWN_LINES: usize = 40;
const SHOWN_COLUMNS: usize = 300;
/// How many quoted lines take part in the search, which bounds its time.
const COMPARED_LINES: usize = 60;
/// The least similarity of one line that is worth a suggestion.
const ALIKE: f64 = 0.3;

pub(super) fn refusal(text: &str, old: &str, new: &str) -> Refusal {
    let file: Vec<_> = text.lines().collect();
    let quoted: Vec<_> = old.trim_matches('\n').lines().collect();
    let done = if new.trim().len() > 20 && !old.contains(new.trim()) && text.contains(new) {
        " The file already holds new_string, so this edit may have been made before."
    } else {
        ""
    };
    Refusal(match best_start(&file, &quoted) {
        Some(start) => {
            let differs =
                |(at, line): &(usize, &&str)| file.get(start + at).is_none_or(|real| real.trim() != line.trim());
            let first_difference = quoted.iter().enumerate().find(differs).map_or(0, |(at, _)| at);
            let from = start + first_difference.saturating_sub(SHOWN_LINES / 2);
            let lines = excerpt(&file, from.saturating_sub(2)..start + quoted.len() + 2);
            format!("old_string is not in the file.{done} Quote the real text exactly; the nearest lines are:\n{lines}")
        }
        None => format!("old_string is not in the file, and nothing there is like it.{done} Read the file again."),
    })
}

/// Lines of `file`, counted from 0, as they are shown to the model.
pub(super) fn excerpt(file: &[&str], lines: Range<usize>) -> String {
    let shown = file.iter().enumerate().take(lines.end).skip(lines.start).take(SHOWN_LINES);
    shown.map(|(at, line)| numbered(at + 1, &shorten(line, SHOWN_COLUMNS))).collect::<Vec<_>>().join("\n")
}

/// Each pair of similar lines votes for the place where the quote would then begin.
fn best_start(file: &[&str], quoted: &[&str]) -> Option<usize> {
    let wanted: Vec<_> = quoted.iter().take(COMPARED_LINES).map(|line| trigrams(line)).collect();
    let mut holders: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, trigrams) in wanted.iter().enumerate() {
        trigrams.iter().for_each(|trigram| holders.entry(*trigram).or_default().push(index));
    }
    let mut votes = vec![0.0_f64; file.len() + wanted.len()];
    for (at, line) in file.iter().enumerate() {
        let real = trigrams(line);
        let mut shared = vec![0_usize; wanted.len()];
        real.iter().filter_map(|trigram| holders.get(trigram)).flatten().for_each(|index| shared[*index] += 1);
        for (index, shared) in shared.into_iter().enumerate().filter(|(_, shared)| *shared > 0) {
            // A quote may be only part of its line, so what the real line has besides weighs less.
            let similarity = 4.0 * shared as f64 / (3 * wanted[index].len() + real.len()) as f64;
            if similarity >= ALIKE {
                votes[at + wanted.len() - index] += similarity * similarity * (shared as f64).sqrt();
            }
        }
    }
    let best = votes.iter().enumerate().rev().filter(|(_, vote)| **vote > 0.0).max_by(|a, b| a.1.total_cmp(b.1))?;
    Some(best.0.saturating_sub(wanted.len()))
}

fn trigrams(line: &str) -> HashSet<[u8; 3]> {
    let letters = line.bytes().filter(|byte| !byte.is_ascii_whitespace()).take(SHOWN_COLUMNS);
    let padded: Vec<_> =
        [b' '].into_iter().chain(letters.map(|byte| byte.to_ascii_lowercase())).chain([b' ']).collect();
    padded.array_windows().copied().collect()
}
