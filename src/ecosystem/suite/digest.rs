//! What a run's output means for someone who has to act on it.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::ecosystem::ALL;
use crate::ecosystem::runners::Console;
use crate::types::text::{loose_pattern, pattern};

const LINE_BYTES: usize = 400;
/// How often a failure may come again, in other numbers and names, before the rest are only counted.
const ALIKE: usize = 2;

static NOISE: LazyLock<Regex> = LazyLock::new(|| of_any_runner(|console| console.noise));
static FAILURE: LazyLock<Regex> = LazyLock::new(|| of_any_runner(|console| console.failure));
static SUMMARY: LazyLock<Regex> = LazyLock::new(|| of_any_runner(|console| console.summary));
static ENDING: LazyLock<Regex> = LazyLock::new(|| of_any_runner(|console| console.ending));
static VARYING: LazyLock<Regex> = LazyLock::new(|| loose_pattern(r"\w*(?i:test)\w*|(?i:0x[0-9a-f]+)|[0-9]+|[ _]{2,}"));
static MISSING: LazyLock<Regex> = LazyLock::new(|| of_any_runner(|console| console.missing));

pub(super) fn of_any_runner(part: fn(Console) -> &'static str) -> Regex {
    let mut patterns = Vec::from(ALL.map(|ecosystem| part(ecosystem.runners.console())));
    patterns.retain(|pattern| !pattern.is_empty());
    loose_pattern(&format!("(?m){}", patterns.join("|")))
}

/// Compiles the patterns that every digest needs, which takes as long as a short test run.
pub(crate) fn prepare_digest() {
    for pattern in [&NOISE, &FAILURE, &SUMMARY, &VARYING, &ENDING] {
        LazyLock::force(pattern);
    }
}

struct Block {
    is_failure: bool,
    text: String,
}

/// The first failures and the summary, within `limit` bytes.
pub(crate) fn digest(output: &str, limit: usize) -> String {
    let mut text = String::new();
    let mut times_seen = HashMap::new();
    let mut left_out = 0;
    let mark = |left_out: &mut usize| match std::mem::take(left_out) {
        0 => String::new(),
        count => format!("[{count} more like the failures above]\n"),
    };
    for block in blocks(output) {
        if block.is_failure {
            let shape = VARYING.replace_all(&block.text, "");
            let times = times_seen.entry(shape.into_owned()).or_insert(0);
            *times += 1;
            if *times > ALIKE {
                left_out += 1;
                continue;
            }
        }
        text += &mark(&mut left_out);
        text += &block.text;
    }
    text += &mark(&mut left_out);
    fit(text.trim(), limit)
}

fn blocks(output: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut block = Block { is_failure: false, text: String::new() };
    for line in output.lines().filter(|line| !NOISE.is_match(line)) {
        let is_failure = FAILURE.is_match(line);
        if is_failure || SUMMARY.is_match(line) {
            blocks.push(std::mem::replace(&mut block, Block { is_failure, text: String::new() }));
        }
        if line.trim().is_empty() && block.text.ends_with("\n\n") {
            continue;
        }
        let kept = line.floor_char_boundary(LINE_BYTES);
        block.text += &line[..kept];
        block.text += if kept < line.len() { " [line cut]\n" } else { "\n" };
    }
    blocks.push(block);
    blocks
}

fn fit(text: &str, limit: usize) -> String {
    const MARK: &str = "\n[output cut here]\n";
    if text.len() <= limit {
        return text.into();
    }
    let Some(budget) = limit.checked_sub(MARK.len()) else { return text[..text.floor_char_boundary(limit)].into() };
    let head = &text[..text.floor_char_boundary(budget - budget / 4)];
    let tail = &text[text.ceil_char_boundary(text.len() - budget / 4)..];
    let head = head.rsplit_once('\n').map_or(head, |(lines, _)| lines);
    let tail = tail.split_once('\n').map_or(tail, |(_, lines)| lines);
    format!("{head}{MARK}{tail}")
}

/// Whether the runner itself is missing, as opposed to the tests or the code being wrong.
pub(crate) fn cannot_start(command: &str, exit_code: Option<i32>, output: &str) -> bool {
    if matches!(exit_code, None | Some(0)) || ENDING.is_match(output) {
        return false;
    }
    let make = pattern!(r"(?m)^make: \*\*\* (No rule to make target '[^']*'\.  Stop|.* Error 12[67]$)");
    matches!(exit_code, Some(126 | 127))
        || make.is_match(output)
        || MISSING.is_match(output)
        || ALL.iter().any(|ecosystem| ecosystem.runners.lacks_what_it_names(command, output))
}
