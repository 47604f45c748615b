//! The pull request's text: what changed and why, the proof, and what the run spent.

use super::Description;
use super::proof_text::{END_OF_DISPUTE, ProofText, START_OF_DISPUTE, folded, joined, mark, name};
use crate::config::Rules;
use crate::git::Store;
use crate::github::GitHub;
use crate::github::markdown::{BODY_LIMIT, inline, prose};
use crate::journal::State;
use crate::types::text::{clip, count, headline, pattern, shell_word};
use crate::types::{CheckOptions, CommitId, Report, Result};

const START_OF_PROOF: &str = "start of proof";
const END_OF_PROOF: &str = "end of proof";
const COMMAND_BYTES: usize = 4000;
/// The paragraphs of a description that end beyond this are folded.
const OPEN_BYTES: usize = 800;

/// `proof` is from [`proof_of`].
pub(super) fn compose(state: &State, description: &Description, proof: String) -> String {
    let closes = state.start.closes.as_ref().map(|issue| format!("Closes {issue}")).unwrap_or_default();
    let footer = cost(state);
    // Escaped text is never cut, since half an escape would bring the rest to life. What does not fit is left out.
    let mut room = BODY_LIMIT.saturating_sub(closes.len() + proof.len() + footer.len() + 10);
    let [change, plan] = [change(state, description), plan(state)].map(|section| {
        let fits = section.len() <= room;
        room -= if fits { section.len() } else { 0 };
        if fits { section } else { String::new() }
    });
    joined(&[change, closes, proof, plan, footer])
}

/// `old` with the `proof` of a new commit. What else it says, and what people added, stays.
pub(super) fn refresh(old: &str, proof: String) -> String {
    let (before, ours, after) = match around(old, END_OF_PROOF) {
        Some((start, after)) => {
            let (before, ours) = around(start, START_OF_PROOF).unwrap_or_else(|| around_unmarked_start(start));
            (before, ours, after)
        }
        None => ("", "", old),
    };
    let closing = pattern(r"(?i)^(close[sd]?|fix(e[sd])?|resolve[sd]?):? ");
    let closes: Vec<_> = ours.lines().filter(|line| closing.is_match(line)).collect();
    let dispute = earlier_dispute(ours).unwrap_or_default();
    let mut sections = [before.into(), closes.join("\n"), proof, dispute, after.trim_start().into()];
    if joined(&sections).len() > BODY_LIMIT {
        sections[..3].rotate_left(1);
    }
    let text = joined(&sections);
    text[..text.floor_char_boundary(BODY_LIMIT)].into()
}

/// Between the marks by which a later commit finds it.
pub(super) fn proof_of(
    state: &State,
    store: &Store,
    github: &GitHub,
    report: &Report,
    commit: &CommitId,
) -> Result<String> {
    let text = ProofText {
        report,
        files: &store.diff_stat(&state.start.base_tree, &report.tree)?,
        links: github.file_links(commit),
        command: Some(verify_command(commit, &state.start.base, &state.start.rules, &state.options.checks)),
        subject: "this commit",
    };
    Ok(joined(&[mark(START_OF_PROOF), text.markdown(), mark(END_OF_PROOF)]))
}

/// The text before the mark of that name, and the text after it.
fn around<'a>(text: &'a str, name: &str) -> Option<(&'a str, &'a str)> {
    let found = pattern(&format!(r"(?mR)^{}$", mark(name))).find(text)?;
    Some((&text[..found.start()], &text[found.end()..]))
}

/// A pull request that is open may have been written when the proof had a mark only at its end.
fn around_unmarked_start(text: &str) -> (&str, &str) {
    let opening = pattern(r"(?m)^(## Needs review: the proof|\*\*Verified\.\*\*|\*\*No test shows)");
    text.split_at(opening.find(text).map_or(text.len(), |found| found.start()))
}

/// The tests are in no commit, so a later proof cannot settle their dispute.
fn earlier_dispute(old_proof: &str) -> Option<String> {
    let (dispute, _) = around(around(old_proof, START_OF_DISPUTE)?.1, END_OF_DISPUTE)?;
    let (_, tests) = dispute.trim().split_once('\n')?;
    Some(format!("#### ⚠️ These tests disputed an earlier commit, and were not run again\n{tests}"))
}

fn change(state: &State, Description { subject, body }: &Description) -> String {
    let publishing = &state.options.publishing;
    if let Some(given) = &publishing.body {
        return clip(given, BODY_LIMIT / 3).into_owned();
    }
    // The title has the subject.
    let text =
        if body.is_empty() || publishing.title.is_some() { format!("{subject}\n\n{body}") } else { body.clone() };
    let is_outside_code = |at: &usize| text[..*at].matches("```").count().is_multiple_of(2);
    let breaks = text.match_indices("\n\n").map(|(at, _)| at).take_while(|at| *at <= OPEN_BYTES);
    let end = if text.len() <= OPEN_BYTES { Some(text.len()) } else { breaks.filter(is_outside_code).last() };
    let (open, rest) = end.map_or((subject.as_str(), body.as_str()), |end| text.split_at(end));
    joined(&[prose(open), folded("More on the change", &prose(rest))])
}

fn verify_command(commit: &CommitId, base: &CommitId, rules: &Rules, checks: &CheckOptions) -> String {
    let mut command = format!("agent verify {commit:.12} --base {base:.12}");
    let mut flag = |name: &str, value: &str| command += &format!(" {name} {}", shell_word(value));
    // With --test, only one of the detected suites would run.
    match rules.detected_in.as_deref() {
        Some("") => {}
        Some(folder) => flag("-C", folder),
        None => rules.test.iter().for_each(|test| flag("--test", test)),
    }
    checks.extra.iter().for_each(|check| flag("--check", check));
    checks.setup.iter().for_each(|setup| flag("--setup", setup));
    if checks.allow_test_edits {
        command += " --allow-test-edits";
    }
    clip(&command, COMMAND_BYTES).into_owned()
}

fn plan(state: &State) -> String {
    let steps: Vec<_> =
        state.conversation.plan.iter().map(|step| format!("1. {}", headline(&step.text, 200))).collect();
    if state.restrictions.subject.is_some() { String::new() } else { folded("The plan", &prose(&steps.join("\n"))) }
}

fn cost(state: &State) -> String {
    let run = inline(&state.start.run);
    if state.spent.models.is_empty() {
        return format!("<sub>Run {run}, with no model.</sub>");
    }
    // A recording is named by a path on the user's machine.
    let in_words = |model: &String| if model.starts_with("replay:") { "recorded replies".into() } else { name(model) };
    let models: Vec<_> = state.spent.models.iter().map(in_words).collect();
    let steps = count(state.spent.steps as usize, "step");
    format!("<sub>Run {run}: {}, {steps}, {}.</sub>", models.join(" and "), state.spent.usage)
}
