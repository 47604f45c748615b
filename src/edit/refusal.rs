//! An edit that is not made.

use std::fmt;

use crate::types::text::list;

const LISTED_LINES: usize = 20;

/// Why nothing was changed, worded for the model.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Refusal(pub String);

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// Says that the quoted text was found on several `lines`, counted from 0.
pub(super) fn ambiguous(verb: &str, lines: impl Iterator<Item = usize>) -> Refusal {
    let mut numbers: Vec<_> = lines.map(|line| (line + 1).to_string()).collect();
    let times = numbers.len();
    numbers.dedup();
    let noun = if numbers.len() == 1 { "line" } else { "lines" };
    let numbers = list(&numbers, LISTED_LINES);
    Refusal(format!("old_string {verb} {times} times, at {noun} {numbers}. Quote more of the lines around it."))
}
