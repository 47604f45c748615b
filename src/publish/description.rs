//! What a change is called. The words are the model's; the verdict never is.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::{last_words, trailers};
use crate::git::Store;
use crate::github::{Template, markdown};
use crate::journal::State;
use crate::types::text::{clip, headline, list};
use crate::types::{CommitId, Result, TreeId, Work};

const SUBJECT_CHARACTERS: usize = 72;
const MOST_TRAILERS: usize = 20;
const SLUG_BYTES: usize = 40;
const FILLER: [&str; 18] = [
    "i", "id", "like", "be", "able", "would", "a", "an", "the", "so", "that", "all", "to", "of", "in", "is", "and",
    "please",
];

#[derive(Default)]
pub(crate) struct Description {
    pub subject: String,
    pub body: String,
    pub(super) trailers: Vec<String>,
    /// What the model wrote for a reviewer.
    pub(super) for_the_pull: Option<String>,
}

impl Description {
    pub fn of(state: &State, store: &Store) -> Result<Self> {
        let start = &state.start;
        let only = |subject: &str| Ok(Self { subject: subject.into(), ..Self::default() });
        if let [first, others @ ..] = state.mails() {
            let later = others.iter().flat_map(|mail| [&mail.subject, &mail.body]);
            let parts: Vec<&str> = [&first.body].into_iter().chain(later).map(String::as_str).collect();
            let text = paragraphs(&parts);
            let (body, trailers) = trailers::split(&text);
            let trailers = trailers.into_iter().map(Into::into).collect();
            return Ok(Self { subject: first.subject.clone(), body: body.into(), trailers, for_the_pull: None });
        }
        match (&start.work, &state.restrictions.subject, last_words::commit(state)) {
            (Work::Proof, ..) if state.is_ready_made() => only(state.task()),
            _ if state.is_ready_made() && !state.publication.has_earlier_commit() => {
                Self::of_changes(&start.start_tree, state, store)
            }
            (_, Some(subject), _) => only(subject),
            (.., None) if state.publication.has_earlier_commit() => {
                let last = if state.publication.is_reopened { state.publication.commit.as_ref() } else { None };
                let parent = last.or(state.publication.earlier.as_ref().map(|earlier| &earlier.tip));
                Self::of_changes(&store.tree_of(parent.unwrap_or(&start.base))?, state, store)
            }
            (.., None) if start.makes_a_merge_commit() => {
                only(&format!("Merge {}", start.base_branch.as_deref().unwrap_or(&start.base)))
            }
            (.., words) => Self::of_words(words.as_deref().unwrap_or(state.task()), state, store),
        }
    }

    /// For a change of which nobody has said anything.
    fn of_changes(from: &TreeId, state: &State, store: &Store) -> Result<Self> {
        let changes = store.changes(from, &state.candidate.tree)?;
        let paths: Vec<_> = changes.iter().map(|change| &change.path).collect();
        Ok(Self { subject: headline(&format!("Update {}", list(&paths, 2)), SUBJECT_CHARACTERS), ..Self::default() })
    }

    /// That of the last commit says too little of a pull request that opens with several.
    pub(super) fn of_all_commits(state: &State, store: &Store, tip: &CommitId) -> Result<Self> {
        let last = Self::of(state, store)?;
        if state.publication.earlier.is_none() {
            return Ok(last);
        }
        let commits = store.repo.commits_since(&state.start.base, tip)?;
        let subject = commits.first().map_or(last.subject.clone(), |(_, subject)| subject.clone());
        Ok(Self { subject, body: commits.iter().map(|(_, subject)| format!("- {subject}\n")).collect(), ..last })
    }

    fn of_words(words: &str, state: &State, store: &Store) -> Result<Self> {
        let words = trailers::without_signatures(words);
        // A model may answer the template in place of a commit's body.
        let for_the_pull = last_words::pull_request(state);
        let may_have = for_the_pull.is_none() && state.start.follow_up.is_none();
        let at = if may_have { template(state, store)?.start_in(&words) } else { None };
        let (words, in_template) = words.split_at(at.unwrap_or(words.len()));
        let (first, rest) = words.trim().split_once('\n').unwrap_or((words.trim(), ""));
        let (rest, trailers) = trailers::split(rest.trim());
        let subject = first.trim_matches(['#', '*', ' ']).trim_end_matches('.');
        let is_cut = subject.chars().count() > SUBJECT_CHARACTERS;
        let body = if is_cut { paragraphs(&[first, rest]) } else { rest.into() };
        let in_template = if in_template.is_empty() { None } else { Some(paragraphs(&[&body, in_template])) };
        let screened = |trailer| trailers::screened(trailer, state.start.closes.as_deref());
        Ok(Self {
            subject: if subject.is_empty() {
                headline(state.task(), SUBJECT_CHARACTERS)
            } else {
                headline(subject, SUBJECT_CHARACTERS)
            },
            body: clip(&body, 8000).into_owned(),
            trailers: trailers.into_iter().take(MOST_TRAILERS).map(screened).collect(),
            for_the_pull: for_the_pull.or(in_template),
        })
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
        let number = state.start.closes.as_deref().and_then(|issue| issue.strip_prefix('#'));
        let issue = number.map(|number| format!("issue-{number}-")).unwrap_or_default();
        issue + if slug.is_empty() { "task" } else { slug.trim_end_matches('-') }
    }
}

/// Whether the agent would give that name to a branch that closes `issue`.
pub(crate) fn is_branch_for(branch: &str, issue: &str) -> bool {
    issue_of_branch(branch).is_some_and(|number| issue == format!("#{number}"))
}

/// The issue that a branch of the agent's is for.
pub(crate) fn issue_of_branch(branch: &str) -> Option<u64> {
    let slug = branch.strip_prefix("agent/").or(branch.strip_prefix("agent-"))?;
    slug.strip_prefix("issue-")?.split_once('-')?.0.parse().ok()
}

/// An empty one where the base has none, or no pull request is wanted.
pub(super) fn template(state: &State, store: &Store) -> Result<Template> {
    if !state.options.publishing.is_for_a_pull() {
        return Ok(Template::default());
    }
    Ok(store.pull_template(&state.start.base_tree)?.map(|found| Template::parse(&found.text)).unwrap_or_default())
}

pub(super) fn paragraphs(parts: &[&str]) -> String {
    parts.iter().map(|part| part.trim()).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}
