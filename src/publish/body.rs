//! The pull request's text: what changed and why, the proof, and what the run spent.

use super::proof_text::{ProofText, folded, joined, mark, name};
use super::{Description, description};
use crate::git::Store;
use crate::github::markdown::{BODY_LIMIT, inline, prose, unescaped};
use crate::github::{GitHub, Pull};
use crate::journal::{Start, State};
use crate::types::text::{clip, count, headline, pattern, shell_word, shorten};
use crate::types::{CommitId, REPLAY, Reason, Report, Result};

const START_OF_PROOF: &str = "start of proof";
const END_OF_PROOF: &str = "end of proof";
const COMMAND_BYTES: usize = 4000;
/// The paragraphs of a description that end beyond this are folded.
const OPEN_BYTES: usize = 800;
const MOST_COMMITS: usize = 10;

/// The text in its parts, of which a later commit replaces the proof and leaves what people added.
pub(super) struct Body {
    pub description: String,
    /// The lines that close issues.
    closes: String,
    after: String,
}

impl Body {
    pub fn new(state: &State, description: String) -> Self {
        let closes = state.start.closes.as_ref().map(|issue| format!("Closes {issue}")).unwrap_or_default();
        Self { description, closes, after: joined(&[plan(state), cost(state)]) }
    }

    pub fn of(pull: &Pull) -> Self {
        let text = pull.body.as_deref().unwrap_or_default();
        let (before, ours, after) = match around(text, END_OF_PROOF) {
            Some((start, after)) => {
                let (before, ours) = around(start, START_OF_PROOF).unwrap_or_else(|| around_unmarked_start(start));
                (before, ours, after)
            }
            None => (text, "", ""),
        };
        let closing = pattern!(r"(?i)^(close[sd]?|fix(e[sd])?|resolve[sd]?):? ");
        let own_line = pattern!(r"(?mR)^Closes \S+\s*\z").find(before);
        let (description, own_line) = before.split_at(own_line.map_or(before.len(), |found| found.start()));
        let closes: Vec<_> = own_line.lines().chain(ours.lines()).filter(|line| closing.is_match(line)).collect();
        Self { description: description.trim_end().into(), closes: closes.join("\n"), after: after.trim_start().into() }
    }

    /// `proof` is from [`proof_of`], and `carryover` is its hidden line.
    pub fn with(self, proof: String, carryover: String) -> String {
        let proof = joined(&[mark(START_OF_PROOF), proof, carryover, mark(END_OF_PROOF)]);
        // Escaped text is never cut, since half an escape would bring the rest to life. What does not fit is left out.
        let mut room = BODY_LIMIT.saturating_sub(self.closes.len() + proof.len() + 10);
        let [description, after] = [self.description, self.after].map(|section| {
            let fits = section.len() <= room;
            room -= if fits { section.len() } else { 0 };
            if fits { section } else { String::new() }
        });
        joined(&[description, self.closes, proof, after])
    }
}

/// What an open pull request says of its change, for the model.
pub(crate) fn description_of(pull: &Pull) -> String {
    unescaped(&pattern!(r"(?m)^</?details>.*\n?").replace_all(&Body::of(pull).description, ""))
}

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
        command: Some(verify_command(commit, state, report)),
        subject: &format!("`{commit:.12}`"),
    };
    let advice = if report.has_hole(Reason::is_about_test_edits) { how_to_accept(state) } else { String::new() };
    Ok(joined(&[later_commits(state, store, commit)?, text.markdown(), advice]))
}

/// The description may be older than these.
fn later_commits(state: &State, store: &Store, commit: &CommitId) -> Result<String> {
    if state.start.follow_up.is_none() && state.publication.pull_number.is_none() {
        return Ok(String::new());
    }
    let commits = store.repo.commits_since(&state.start.base, commit)?;
    let shown = commits.iter().skip(commits.len().saturating_sub(MOST_COMMITS).max(1));
    let lines: String = shown.map(|(id, subject)| format!("- {id:.12} {}\n", prose(&headline(subject, 100)))).collect();
    Ok(if lines.is_empty() { lines } else { format!("Added since it was opened:\n\n{lines}") })
}

fn how_to_accept(state: &State) -> String {
    let act = if state.restrictions.posts_a_reply {
        "someone with write access comments `/agent allow-test-edits`".into()
    } else {
        format!("its author runs {}", inline(&format!("agent resume {} --allow-test-edits", state.start.run)))
    };
    format!("If the tests were meant to change, {act}.")
}

/// The text before the mark of that name, and the text after it.
fn around<'a>(text: &'a str, name: &str) -> Option<(&'a str, &'a str)> {
    let found = pattern(&format!(r"(?mR)^{}$", mark(name))).find(text)?;
    Some((&text[..found.start()], &text[found.end()..]))
}

/// A pull request that is open may have been written when the proof had a mark only at its end.
fn around_unmarked_start(text: &str) -> (&str, &str) {
    let opening = pattern!(r"(?m)^(## Needs review: the proof|\*\*Verified\.\*\*|\*\*No test shows)");
    text.split_at(opening.find(text).map_or(text.len(), |found| found.start()))
}

/// What changed and why, for a reviewer.
pub(super) fn describe(state: &State, store: &Store, description: &Description) -> Result<String> {
    let text = laid_out(state, store, description)?;
    // Templates ask for this line, and it may close the run's own issue.
    let Some(issue) = &state.start.closes else { return Ok(text) };
    let closing = format!(r"(?im)^((?:- )?(?:fixes|resolves):? )`({})`\.?$", regex::escape(issue));
    Ok(pattern(&closing).replace_all(&text, "$1$2").into_owned())
}

fn laid_out(state: &State, store: &Store, description: &Description) -> Result<String> {
    let Description { subject, body, for_the_pull, .. } = description;
    let publishing = &state.options.publishing;
    if let Some(given) = &publishing.body {
        return Ok(clip(given, BODY_LIMIT / 3).into_owned());
    }
    let text = match for_the_pull {
        Some(text) => text.clone(),
        // The title has the subject.
        None if body.is_empty() || publishing.title.is_some() => format!("{subject}\n\n{body}"),
        None => body.clone(),
    };
    let template = description::template(state, store)?;
    if !template.is_empty() {
        return Ok(template.filled_with(&shorten(&text, BODY_LIMIT / 8)));
    }
    let is_outside_code = |at: &usize| text[..*at].matches("```").count().is_multiple_of(2);
    let breaks = text.match_indices("\n\n").map(|(at, _)| at).take_while(|at| *at <= OPEN_BYTES);
    let end = if text.len() <= OPEN_BYTES { Some(text.len()) } else { breaks.filter(is_outside_code).last() };
    let (open, rest) = end.map_or((subject.as_str(), text.as_str()), |end| text.split_at(end));
    Ok(joined(&[prose(open), folded("More on the change", &prose(rest))]))
}

fn verify_command(commit: &CommitId, state: &State, report: &Report) -> String {
    let Start { base, rules, .. } = &state.start;
    let checks = &state.options.checks;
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
    if checks.allow_test_edits || !report.allowed_edits.is_empty() {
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
    let in_words = |model: &String| if model.starts_with(REPLAY) { "recorded replies".into() } else { name(model) };
    let models: Vec<_> = state.spent.models.iter().map(in_words).collect();
    let steps = count(state.spent.steps as usize, "step");
    // A worker does not say what it spends.
    let has_worker = state.spent.models.iter().any(|model| model.starts_with("worker:"));
    let usage = if has_worker { String::new() } else { format!(", {}", state.spent.usage) };
    format!("<sub>Run {run}: {}, {steps}{usage}.</sub>", models.join(" and "))
}
