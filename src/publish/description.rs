//! What a change is called. The words are the model's; the verdict never is.

use std::collections::BTreeSet;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::git::Store;
use crate::github::markdown;
use crate::journal::State;
use crate::types::text::{clip, headline, list};
use crate::types::{Result, Work};

const SUBJECT_CHARACTERS: usize = 72;
const SLUG_BYTES: usize = 40;
const FILLER: [&str; 18] = [
    "i", "id", "like", "be", "able", "would", "a", "an", "the", "so", "that", "all", "to", "of", "in", "is", "and",
    "please",
];

pub(crate) struct Description {
    pub subject: String,
    pub body: String,
}

impl Description {
    pub fn of(state: &State, store: &Store) -> Result<Self> {
        if let [first, others @ ..] = &state.start.mails[..] {
            let later = others.iter().flat_map(|mail| [&mail.subject, &mail.body]);
            let parts: Vec<&str> = [&first.body].into_iter().chain(later).map(String::as_str).collect();
            return Ok(Self { subject: first.subject.clone(), body: paragraphs(&parts) });
        }
        if !matches!(state.start.work, Work::Task { .. }) {
            let changes = store.changes(&state.start.start_tree, &state.candidate.tree)?;
            let paths: Vec<_> = changes.iter().map(|change| &change.path).collect();
            let subject = headline(&format!("Update {}", list(&paths, 2)), SUBJECT_CHARACTERS);
            return Ok(Self { subject, body: String::new() });
        }
        if let Some(subject) = &state.restrictions.subject {
            return Ok(Self { subject: subject.clone(), body: String::new() });
        }
        let words = state
            .conversation
            .last_words
            .iter()
            .rev()
            .map(|words| words.trim())
            .find(|words| describes_a_change(words));
        let words = words.map_or_else(|| state.task(), |words| unfenced(words));
        let (first, rest) = words.split_once('\n').unwrap_or((words, ""));
        let first = first.trim_matches(['#', '*', ' ']).trim_end_matches('.');
        let body = if first.chars().count() > SUBJECT_CHARACTERS { words } else { rest };
        Ok(Self { subject: headline(first, SUBJECT_CHARACTERS), body: clip(body.trim(), 8000).into_owned() })
    }

    pub(super) fn commit_message(&self, state: &State) -> String {
        let mails = &state.start.mails;
        // A mail's words are its author's, and stay as `git am` would leave them.
        let as_text = |words: &str| if mails.is_empty() { markdown::commit_text(words) } else { words.into() };
        let subject = state.options.publishing.title.clone().unwrap_or_else(|| as_text(&self.subject));
        let why = match (&state.options.publishing.body, &state.start.work) {
            _ if !self.body.is_empty() => as_text(&self.body),
            (Some(body), _) => body.clone(),
            (None, Work::Task { text }) => markdown::commit_text(&format!("Task: {}", headline(text, 300))),
            (None, _) => String::new(),
        };
        let others = mails.iter().filter(|mail| mail.email != mails[0].email);
        let credits: BTreeSet<_> =
            others.map(|mail| format!("Co-authored-by: {} <{}>\n", mail.author, mail.email)).collect();
        let trailers = format!("{}Agent-Run: {}", String::from_iter(credits), state.start.run);
        // Only those in the last paragraph count as trailers.
        let is_trailer =
            |line: &str| line.split_once(": ").is_some_and(|(name, _)| name.ends_with("-by") && !name.contains(' '));
        if !mails.is_empty() && why.lines().last().is_some_and(is_trailer) {
            return paragraphs(&[&subject, &format!("{why}\n{trailers}")]) + "\n";
        }
        paragraphs(&[&subject, &why, &trailers]) + "\n"
    }

    pub(super) fn pull_title(&self, state: &State, prefix: &str) -> String {
        match &state.options.publishing.title {
            Some(title) => headline(&format!("{prefix}{title}"), 256),
            None => markdown::title(&format!("{prefix}{}", self.subject)),
        }
    }

    /// From the task, so that a person finds the branch by what they asked for.
    pub(super) fn slug(&self, state: &State) -> String {
        let asked = match &state.start.work {
            // A chat's first words may have been a question.
            Work::Task { text } if !state.options.chat => text,
            _ => &self.subject,
        };
        let text = headline(state.options.publishing.title.as_ref().unwrap_or(asked), 200).to_lowercase();
        let text: String = text.nfd().filter(|c| !is_combining_mark(*c) && !"'’".contains(*c)).collect();
        let mut slug = String::new();
        for word in text
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty() && word.is_ascii() && !FILLER.contains(word))
        {
            if slug.len() + word.len() > SLUG_BYTES {
                break;
            }
            slug.extend([word, "-"]);
        }
        let issue = state.start.closes.as_deref().and_then(issue_prefix).unwrap_or_default();
        issue + if slug.is_empty() { "task" } else { slug.trim_end_matches('-') }
    }
}

/// Whether the agent would give that name to a branch that closes `issue`.
pub(crate) fn is_branch_for(branch: &str, issue: &str) -> bool {
    let slug = branch.strip_prefix("agent/").or(branch.strip_prefix("agent-"));
    slug.zip(issue_prefix(issue)).is_some_and(|(slug, prefix)| slug.starts_with(&prefix))
}

fn paragraphs(parts: &[&str]) -> String {
    parts.iter().map(|part| part.trim()).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn issue_prefix(issue: &str) -> Option<String> {
    issue.strip_prefix('#').map(|number| format!("issue-{number}-"))
}

/// "Done." and "All tests pass." say nothing about the change.
fn describes_a_change(words: &str) -> bool {
    let lower = words.to_lowercase();
    let length = lower.split_whitespace().count();
    length > 1 && !(length < 8 && ["done", "tests pass", "tests now pass"].iter().any(|claim| lower.contains(claim)))
}

fn unfenced(words: &str) -> &str {
    let inside = words.strip_prefix("```").and_then(|rest| rest.strip_suffix("```")?.split_once('\n'));
    inside.map_or(words, |(_, inside)| inside.trim())
}
