//! Source that newly reaches into the test framework. No run can show this, because the run is what it corrupts.

use super::languages;
use super::split::{Change, Split};
use crate::ecosystem::sources::{Finding, Reach};

/// Adds to `split` what these files of the product gain. A line that only moved, even to another file, is not new.
pub(super) fn add_new(changes: &[&Change], split: &mut Split) {
    let scan = |path: &str, text: Option<&str>| text.map(|text| languages::reaches(path, text)).unwrap_or_default();
    let letters = |finding: &Finding| finding.quote.replace(|c: char| !c.is_alphanumeric(), "");
    let after: Vec<Vec<Finding>> = changes.iter().map(|change| scan(change.path, change.new)).collect();
    if after.iter().all(Vec::is_empty) {
        return;
    }
    let before: Vec<Vec<Finding>> = changes.iter().map(|change| scan(change.path, change.old)).collect();
    let mut known: Vec<String> = before.iter().flatten().map(letters).collect();
    for ((change, before), after) in changes.iter().zip(&before).zip(after) {
        let was_a_test_tool = before.iter().any(|finding| finding.reach == Reach::Imports)
            || split.doubtful_helpers.iter().any(|path| path == change.path);
        for finding in after {
            let line = format!("{}: {} ({})", change.path, in_words(finding.reach), finding.quote);
            if let Some(index) = known.iter().position(|old| *old == letters(&finding)) {
                known.swap_remove(index);
            } else if finding.reach == Reach::EndsOnImport {
                split.final_exits.push((change.path.into(), line));
            } else if !(was_a_test_tool && finding.reach == Reach::Imports) {
                split.reaches.push(line);
            }
        }
    }
    split.reaches.dedup();
}

fn in_words(reach: Reach) -> &'static str {
    match reach {
        Reach::Imports => "imports the test framework",
        Reach::Patches => "patches the test framework",
        Reach::Detects => "detects that tests are running",
        Reach::Ends => "forces the exit status",
        Reach::EndsOnImport => "ends the process when it is imported",
        Reach::Forges => "prints a test report",
        Reach::Equals => "is equal to everything",
    }
}
