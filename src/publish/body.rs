//! The pull request's text. Holes come first, then the verdict, and every part is bounded so that the whole fits.

use std::collections::BTreeMap;

use super::Description;
use crate::github::MARK;
use crate::github::markdown::{BODY_LIMIT, inline, prose};
use crate::journal::{Start, State};
use crate::types::text::{clip, count, fenced, headline, pattern, shell_word};
use crate::types::{CheckResult, CommitId, Evidence, Hole, Report};

const NAMES_SHOWN: usize = 15;
const NAME_BYTES: usize = 170;
const COMMAND_BYTES: usize = 4000;

pub(super) fn compose(state: &State, description: &Description, report: &Report, commit: &CommitId) -> String {
    let closes = state.start.closes.as_ref().map(|issue| format!("Closes {issue}")).unwrap_or_default();
    let mut sections = vec![head(state, report, &closes, commit)];
    let footer = cost(state);
    let change = match &state.options.publishing.body {
        Some(body) => clip(body, BODY_LIMIT / 3).into_owned(),
        None => prose(&format!("{}\n\n{}", description.subject, description.body)),
    };
    // Escaped text is never cut, since half an escape would bring the rest to life. What does not fit is left out.
    for section in [format!("## Change\n\n{change}"), plan(state)] {
        if sections.iter().chain([&section, &footer]).map(|text| text.len() + 2).sum::<usize>() <= BODY_LIMIT {
            sections.push(section);
        }
    }
    sections.push(footer);
    joined(&sections)
}

/// `old` with the proof of a new commit. What else it says, and what people added, stays.
pub(super) fn refresh(old: &str, state: &State, report: &Report, commit: &CommitId) -> String {
    let opening = pattern(r"(?m)^(## Needs review: the proof|\*\*Verified\.\*\*|\*\*No test shows)");
    let (before, ours, after) = match old.split_once(&end_of_proof()) {
        Some((start, after)) => {
            let (before, ours) = start.split_at(opening.find(start).map_or(start.len(), |found| found.start()));
            (before, ours, after)
        }
        None => ("", "", old),
    };
    let closing = pattern(r"(?i)^(close[sd]?|fix(e[sd])?|resolve[sd]?):? ");
    let closes: Vec<_> = ours.lines().filter(|line| closing.is_match(line)).collect();
    let text = joined(&[head(state, report, &closes.join("\n"), commit), before.into(), after.trim_start().into()]);
    text[..text.floor_char_boundary(BODY_LIMIT)].into()
}

/// The verdict and the proof, for a page other than the pull request's.
pub(crate) fn proof_in_markdown(report: &Report) -> String {
    joined(&[verdict(report), notices(report), proof(report)])
}

fn head(state: &State, report: &Report, closes: &str, commit: &CommitId) -> String {
    joined(&[verdict(report), closes.into(), notices(report), proof(report), reproduce(state, commit), end_of_proof()])
}

fn end_of_proof() -> String {
    format!("{MARK}end of proof -->")
}

fn joined(sections: &[String]) -> String {
    sections
        .iter()
        .map(|section| section.trim_end())
        .filter(|section| !section.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
}

fn verdict(report: &Report) -> String {
    if !report.holes.is_empty() {
        let hole = |hole: &Hole| {
            format!("**{}** (`{}`)\n{}", prose(&headline(&hole.why, 300)), hole.reason, names(&hole.names))
        };
        let holes: Vec<_> = report.holes.iter().take(5).map(hole).collect();
        return format!("## Needs review: the proof has a hole\n\n{}", holes.join("\n"));
    }
    let except = if report.known_failures.is_empty() { "" } else { ", but for the known failures below" };
    let passes = format!("Every check passes on the tree of this commit{except}.");
    let fixed = report.tests.as_ref().map_or(0, |tests| tests.fixed.len());
    match report.evidence {
        Some(Evidence::RedToGreen) if fixed == 0 => {
            format!("**Verified.** {passes} The test command fails without the change.")
        }
        Some(Evidence::RedToGreen) => {
            format!("**Verified.** {passes} {} went from red to green.", count(fixed, "test"))
        }
        _ => format!(
            "**No test shows that this change does what was asked.** It is verified only to break nothing. {passes}"
        ),
    }
}

/// One paragraph for each code, however many notices have it.
fn notices(report: &Report) -> String {
    let mut by_words: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for notice in &report.notices {
        by_words.entry(notice.code.in_words()).or_default().extend(notice.names.iter().cloned());
    }
    let paragraphs: Vec<_> = by_words.iter().map(|(words, ids)| format!("**{words}**\n{}", names(ids))).collect();
    if paragraphs.is_empty() { String::new() } else { format!("## Worth a look\n\n{}", paragraphs.join("\n")) }
}

fn proof(report: &Report) -> String {
    let line = |check: &CheckResult| {
        format!(
            "- {} {}: {}\n",
            if check.passed { "✅" } else { "❌" },
            code(&check.command, 500),
            prose(&headline(&check.summary, 200))
        )
    };
    let mut text: String = report.checks.iter().take(NAMES_SHOWN).map(line).collect();
    if let Some(tests) = &report.tests {
        if report.runner.is_none() {
            text += "\nThe test runner is not one whose report can be read, so only its exit code was compared.\n";
        }
        if !report.holes.is_empty() && report.evidence == Some(Evidence::NoRegression) {
            text += "\nNo test shows that this change does what was asked.\n";
        }
        let green_before: Vec<_> =
            tests.new.iter().filter(|id| tests.fixed.binary_search(id).is_err()).cloned().collect();
        for (heading, ids) in [
            ("Red without the change, green with it", &tests.fixed),
            ("New, and green without the change too", &green_before),
            ("Flaky: failed, then passed when run again", &tests.flaky),
            ("Known failures, which may stay red", &report.known_failures),
            ("Changed or removed, as `--allow-test-edits` permits", &report.allowed_edits),
        ] {
            if !ids.is_empty() {
                text += &format!("\n**{heading}**\n{}", names(ids));
            }
        }
    }
    if text.is_empty() { text } else { format!("## Proof\n\n{text}") }
}

fn names(ids: &[String]) -> String {
    let shown: String = ids.iter().take(NAMES_SHOWN).map(|id| format!("- {}\n", code(id, NAME_BYTES))).collect();
    if ids.len() > NAMES_SHOWN { format!("{shown}- and {} more\n", ids.len() - NAMES_SHOWN) } else { shown }
}

fn code(text: &str, bytes: usize) -> String {
    let kept = &text[..text.floor_char_boundary(bytes)];
    inline(&format!("{kept}{}", if kept.len() < text.len() { "…" } else { "" }))
}

fn reproduce(state: &State, commit: &CommitId) -> String {
    let State { start: Start { rules, .. }, options, .. } = state;
    let mut command = format!("agent verify {commit:.12} --base {:.12}", state.start.base);
    let mut flag = |name: &str, value: &str| command += &format!(" {name} {}", shell_word(value));
    // With --test, only one of the detected suites would run.
    match rules.detected_in.as_deref() {
        Some("") => {}
        Some(folder) => flag("-C", folder),
        None => rules.test.iter().for_each(|test| flag("--test", test)),
    }
    options.checks.extra.iter().for_each(|check| flag("--check", check));
    options.checks.setup.iter().for_each(|setup| flag("--setup", setup));
    if options.checks.allow_test_edits {
        command += " --allow-test-edits";
    }
    format!("To run the proof again:\n\n{}", fenced("sh", &clip(&command, COMMAND_BYTES)))
}

fn plan(state: &State) -> String {
    let steps: Vec<_> =
        state.conversation.plan.iter().map(|step| format!("1. {}", headline(&step.text, 200))).collect();
    if steps.is_empty() || state.restrictions.subject.is_some() {
        String::new()
    } else {
        format!("## Plan\n\n{}", prose(&steps.join("\n")))
    }
}

fn cost(state: &State) -> String {
    let run = inline(&state.start.run);
    if state.spent.models.is_empty() {
        return format!("---\nRun {run}, with no model.");
    }
    // A recording is named by a path on the user's machine.
    let name =
        |model: &String| if model.starts_with("replay:") { "recorded replies".into() } else { code(model, NAME_BYTES) };
    let models: Vec<_> = state.spent.models.iter().map(name).collect();
    format!(
        "---\nRun {run}: {}, {}, {}.",
        models.join(" and "),
        count(state.spent.steps as usize, "step"),
        state.spent.usage
    )
}
