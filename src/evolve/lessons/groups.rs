//! Groups records by their cause, chooses the groups that the model is shown, and traces its lessons back to them.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::precedent::Precedent;
use super::proposal::{Lesson, Source};
use super::records::Record;
use crate::types::likeness::{Words, agree};
use crate::types::text::{count, fenced, list, pattern};

/// What does not fit waits for the next time.
const SHOWN_BYTES: usize = 24_000;
const MOST_GROUPS: usize = 30;
const MOST_EXAMPLES: usize = 2;

/// The records of one cause, the newest first.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Group(pub Vec<Record>);

/// Those with something new, the commonest first.
pub(super) fn choose(records: Vec<Record>, precedent: &Precedent) -> Vec<Group> {
    let mut groups: Vec<(Words, Group)> = Vec::new();
    for record in records {
        let words = Words::of(&record.gist);
        let is_its = |(theirs, group): &&mut (Words, Group)| {
            let first = &group.0[0].gist;
            *first == record.gist || (theirs.are_like(&words) && (!record.is_a_persons || agree(first, &record.gist)))
        };
        match groups.iter_mut().find(is_its) {
            Some((_, group)) if group.ids().any(|id| *id == record.source.id) => {}
            Some((_, group)) => group.0.push(record),
            None => groups.push((words, Group(vec![record]))),
        }
    }
    let mut groups: Vec<_> = groups.into_iter().map(|(_, group)| group).collect();
    groups.retain(|group| {
        group.ids().any(|id| !precedent.considered.contains(id)) && !group.ids().any(|id| precedent.is_spent(id))
    });
    groups.sort_by_cached_key(|group| Reverse((group.occasions(), group.is_taught_by_people())));
    let mut bytes = 0;
    let fits = |group: &Group| {
        bytes += group.in_words().len();
        bytes <= SHOWN_BYTES
    };
    groups.into_iter().take(MOST_GROUPS).take_while(fits).collect()
}

pub(super) fn for_the_model(groups: &[Group]) -> String {
    let numbered = groups.iter().zip(1..).map(|(group, number)| format!("[{number}] {}", group.in_words()));
    numbered.collect::<Vec<_>>().join("\n\n")
}

impl Group {
    pub fn ids(&self) -> impl Iterator<Item = &String> {
        self.0.iter().map(|record| &record.source.id)
    }

    pub fn is_taught_by_people(&self) -> bool {
        self.0.iter().any(|record| record.is_a_persons)
    }

    /// The pieces of work in which it came up. One long review counts once.
    fn occasions(&self) -> usize {
        let mut seen = Vec::new();
        for record in &self.0 {
            if record.about.numbers.is_empty() || !seen.contains(&&record.about) {
                seen.push(&record.about);
            }
        }
        seen.len()
    }

    fn in_words(&self) -> String {
        let names: Vec<_> = self.0.iter().map(|record| &record.source.name).collect();
        let mut examples: Vec<_> = self.0.iter().take(MOST_EXAMPLES).collect();
        examples.dedup_by(|one, other| one.is_a_persons && one.gist == other.gist);
        let examples: Vec<_> = examples.iter().map(|record| fenced("", &record.text)).collect();
        format!("Seen {}, in {}:\n{}", count(self.occasions(), "time"), list(&names, 4), examples.join("\n"))
    }
}

/// `cited` is what the model says of its sources. Where it is silent, the words that they share decide.
pub(super) fn trace(text: &str, cited: &str, groups: &[Group]) -> Lesson {
    let words = Words::of(text);
    let citation = pattern!(r"(?m)^(.*?)((?:\[[\d, ]+\][, ]*)+)\W*$");
    let citations = citation.captures_iter(cited).map(|found| (Words::of(&found[1]), found[2].to_owned()));
    let own =
        citations.filter(|(theirs, _)| theirs.are_like(&words)).max_by_key(|(theirs, _)| theirs.shared_with(&words));
    let numbers = own.map(|(_, numbers)| numbers).unwrap_or_default();
    let numbered = |number: &str| groups.get(number.parse::<usize>().ok()?.checked_sub(1)?);
    let mut found: Vec<_> = numbers.split(|c: char| !c.is_ascii_digit()).filter_map(numbered).collect();
    let is_guessed = found.is_empty() && groups.len() > 1;
    if found.is_empty() {
        let shared = |group: &Group| group.0.iter().map(|it| Words::of(&it.gist).shared_with(&words)).max();
        let most = groups.iter().map(shared).max().flatten();
        found.extend(groups.iter().filter(|group| shared(group) == most));
    }
    Lesson { text: text.into(), sources: sources_of(found), is_guessed }
}

pub(super) fn sources_of<'a>(groups: impl IntoIterator<Item = &'a Group>) -> Vec<Source> {
    let mut sources = Vec::new();
    for record in groups.into_iter().flat_map(|group| &group.0) {
        if !sources.contains(&record.source) {
            sources.push(record.source.clone());
        }
    }
    sources
}
