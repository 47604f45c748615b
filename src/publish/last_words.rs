//! The model's last reply, taken apart into a text for each reader.

use crate::journal::State;
use crate::types::text::pattern;

const TAGS: [&str; 5] = ["commit", "title", "pull_request", "reply", "sources"];
const OPENING_CHAT: &str = r"(?i)\A(sure|certainly|of course|great|perfect|excellent|okay|ok|done|all done|all( \w+){0,2} tests( now)? pass(ed)?|(the )?(fix|change|work|task) is (done|complete))([.!,:].*)?\z|\A(here('s| is) .*|(the )?commit message):\z";
const CLOSING_CHAT: &str =
    r"(?i)\A(let me know|feel free|would you like|do you want|hope (this|that) helps|if you('d| would) like)\b";

/// The commit message. `None` if the model has said nothing of its change.
pub(super) fn commit(state: &State) -> Option<String> {
    let message = |words: &String| tagged(words, "commit").or_else(|| unmarked_message(words));
    state.conversation.last_words.iter().skip(state.conversation.committed_words).rev().find_map(message)
}

pub(super) fn title(state: &State) -> Option<String> {
    latest(state, "title")
}

/// For the reviewer.
pub(crate) fn pull_request(state: &State) -> Option<String> {
    latest(state, "pull_request")
}

/// For whoever asked.
pub(crate) fn reply(state: &State) -> Option<String> {
    latest(state, "reply")
}

/// Which records each lesson comes from.
pub(crate) fn sources(state: &State) -> Option<String> {
    latest(state, "sources")
}

/// The very last reply, whole but for its tags.
pub(crate) fn plain(state: &State) -> String {
    let words = state.conversation.last_words.last().map_or("", String::as_str);
    pattern(&format!("</?({})>", TAGS.join("|"))).replace_all(words, "").trim().into()
}

/// A reply that only mends the commit message leaves the other texts as they were.
fn latest(state: &State, tag: &str) -> Option<String> {
    if state.restrictions.subject.is_some() {
        return None;
    }
    state.conversation.last_words.iter().rev().find_map(|words| tagged(words, tag))
}

/// A tag opens a text only at the start of a line or after another, since a change may be about HTML.
fn tagged(words: &str, tag: &str) -> Option<String> {
    let found = parts(tag).captures_iter(words).last()?;
    Some(unfenced(found["text"].trim()).to_owned()).filter(|text| !text.is_empty())
}

fn parts(tag: &str) -> regex::Regex {
    let tags = TAGS.join("|");
    pattern(&format!(
        r"(?ms)(^|:|</({tags})>)[ \t]*<{tag}>(?<text>.*?)(</{tag}>|^<(commit|pull_request|reply|sources)>|\z)"
    ))
}

/// What is left of `words` without the other texts, and without talk before and after.
fn unmarked_message(words: &str) -> Option<String> {
    let others = TAGS.iter().filter_map(|tag| parts(tag).find(words)).map(|found| found.start());
    let words = words[..others.min().unwrap_or(words.len())].trim();
    let [opening, closing] = [OPENING_CHAT, CLOSING_CHAT].map(pattern);
    let mut rest = words;
    while let Some((first, more)) = rest.split_once('\n')
        && (opening.is_match(first.trim_matches(['*', '#', ' '])) || first.trim() == "---")
    {
        rest = more.trim();
    }
    while let Some((more, last)) = rest.rsplit_once("\n\n")
        && closing.is_match(last)
    {
        rest = more.trim();
    }
    if describes_a_change(rest) { Some(unfenced(rest).into()) } else { None }
}

/// "Done." and "All tests pass." say nothing about the change.
fn describes_a_change(words: &str) -> bool {
    let lower = words.to_lowercase();
    let length = lower.split_whitespace().count();
    length > 1 && !(length < 8 && ["done", "tests pass", "tests now pass"].iter().any(|claim| lower.contains(claim)))
}

fn unfenced(words: &str) -> &str {
    let inside = words.strip_prefix("```").and_then(|rest| rest.strip_suffix("```")?.split_once('\n'));
    inside.filter(|(_, inside)| !inside.contains("\n```")).map_or(words, |(_, inside)| inside.trim())
}
