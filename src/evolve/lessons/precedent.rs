//! What earlier proposals have settled. It is read from their pull requests, so it holds on any machine.

use std::collections::HashSet;

use super::proposal::{Lesson, Proposal};
use crate::types::lessons::added;
use crate::types::likeness::are_alike;

#[derive(Default)]
pub(super) struct Precedent {
    /// The ids of the records that a model has seen.
    pub considered: HashSet<String>,
    pub turned_down: Vec<Lesson>,
    /// The lessons that people would not have retired.
    pub kept: Vec<String>,
    /// Those that the agent has taken out since, of its own accord.
    dropped: Vec<String>,
}

impl Precedent {
    /// For one that is open or merged, whose lessons `file` has unless a person took them out. The newest comes first.
    pub fn add_standing(&mut self, proposal: &Proposal, file: &str) {
        self.add_considered(proposal);
        let lines = added("", file);
        let stands = |text: &str| lines.iter().any(|line| are_alike(line, text));
        self.dropped.extend(proposal.dropped().filter(|it| !it.was_asked_for).map(|it| it.text.clone()));
        let is_gone = |it: &&Lesson| !it.text.is_empty() && !stands(&it.text) && !self.dropped.contains(&it.text);
        self.turned_down.extend(proposal.lessons().filter(is_gone).cloned());
        self.kept.extend(proposal.dropped().map(|it| it.text.clone()).filter(|text| lines.contains(&&**text)));
    }

    /// For one that a maintainer closed without a merge.
    pub fn add_closed(&mut self, proposal: &Proposal) {
        self.add_considered(proposal);
        self.turned_down.extend(proposal.lessons().cloned());
        self.kept.extend(proposal.dropped().map(|dropped| dropped.text.clone()));
    }

    pub fn add_considered(&mut self, proposal: &Proposal) {
        self.considered.extend(proposal.rounds.iter().flat_map(|round| round.considered.clone()));
        self.considered.extend(proposal.lessons().flat_map(|lesson| &lesson.sources).map(|source| source.id.clone()));
    }

    /// Whether that record is known to have taught a lesson that was turned down.
    pub fn is_spent(&self, id: &str) -> bool {
        let mut sources = self.turned_down.iter().filter(|lesson| !lesson.is_guessed).flat_map(|it| &it.sources);
        sources.any(|source| source.id == id)
    }

    pub fn turned_down_texts(&self) -> Vec<String> {
        self.turned_down.iter().map(|lesson| lesson.text.clone()).filter(|text| !text.is_empty()).collect()
    }
}
