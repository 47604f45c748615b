//! Why a run or a test failed, where the runner's report leaves that open.

use std::sync::LazyLock;

use regex::Regex;

use super::digest::of_any_runner;
use crate::ecosystem::failures::one_line;
use crate::types::text::pattern;

static LOAD_ERROR: LazyLock<Regex> = LazyLock::new(|| of_any_runner(|console| console.load_error));
static MISSING_NAME: LazyLock<Regex> = LazyLock::new(|| of_any_runner(|console| console.missing_name));

/// Compiles the pattern that every fixed test needs.
pub(crate) fn prepare_reasons() {
    LazyLock::force(&MISSING_NAME);
}

/// The line of a failed run's `output` that tells most.
pub(crate) fn first_error(output: &str) -> Option<String> {
    if let Some(error) = LOAD_ERROR.find(output) {
        return one_line(error.as_str().trim_start_matches("E "));
    }
    // These only say that what they started has failed.
    let is_from_a_launcher = |line: &str| pattern!(r"^(make(\[\d+\])?: |npm |> |error Command failed)").is_match(line);
    let mut lines = output.lines().filter(|line| !line.trim().is_empty() && !is_from_a_launcher(line));
    let complaint = lines.clone().find(|line| pattern!(r"(?i)fail|error|assert|expected|not ok").is_match(line));
    one_line(complaint.or(lines.next_back())?)
}

/// Whether a failure's one line shows only that something was not there, and no wrong result.
pub(crate) fn is_missing_name(line: &str) -> bool {
    MISSING_NAME.is_match(line)
}
