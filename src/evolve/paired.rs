//! Gives both sides the same held-out tasks until the sequential test is decided or the budget is spent.

use super::Evolve;
use super::archive::Row;
use super::sequential::{Aim, Decision, Score, Tally};
use crate::eval::Task;
use crate::types::{Event, Observer, Result};

/// In USD.
pub(super) const USUAL_COST: f64 = 20.0;

/// Without the change, and with it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Parent,
    Child,
}

pub(super) struct PairedTest<'a> {
    pub evolve: &'a Evolve,
    /// At least one.
    pub tasks: &'a [Task],
    pub aim: Aim,
    pub observer: &'a dyn Observer,
}

pub(super) struct Measured {
    /// `None` if the budget ended first.
    pub decision: Option<Decision>,
    pub rows: Vec<Row>,
}

impl PairedTest<'_> {
    /// `play` gives `None` to end the test at once. That pair does not count.
    pub fn run(&self, mut play: impl FnMut(&Task, Side) -> Result<Option<Score>>) -> Result<Measured> {
        let mut tally = Tally::default();
        while tally.pairs < self.evolve.judge_pairs && tally.decision(self.aim).is_none() {
            // Drawn with replacement, so that the pairs are independent.
            let task = &self.tasks[fastrand::usize(..self.tasks.len())];
            // They take turns to go first, since the second finds the provider's cache warm.
            let is_parent_first = tally.pairs.is_multiple_of(2);
            let order = if is_parent_first { [Side::Parent, Side::Child] } else { [Side::Child, Side::Parent] };
            let Some(first) = play(task, order[0])? else { break };
            let Some(second) = play(task, order[1])? else { break };
            let (parent, child) = if is_parent_first { (first, second) } else { (second, first) };
            tally.add(&parent, &child);
            let Tally { pairs, parent, child, .. } = &tally;
            self.observer.see(Event::Note(&format!(
                "Pair {pairs}: {} solved in {} tokens without the change, and {} in {} with it",
                parent.solved,
                parent.tokens(),
                child.solved,
                child.tokens()
            )));
        }
        Ok(Measured { decision: tally.decision(self.aim), rows: rows(&tally) })
    }
}

impl Measured {
    pub fn sentence(&self) -> &'static str {
        match self.decision {
            Some(Decision::SolvesMore) => "It won the paired test at the 5% level: it solves more.",
            Some(Decision::CostsLess) => "It won the paired test at the 5% level: it solves as much for clearly less.",
            Some(Decision::NoWorse) => {
                "In the paired test it solves as much, at the 5% level, and costs about the same."
            }
            Some(Decision::SolvesFewer) => "It lost the paired test: it solved fewer tasks.",
            Some(Decision::CostsMore) => "It lost the paired test: it solves no more, for clearly more.",
            Some(Decision::NoGain) => "It did not win the paired test: it showed no gain.",
            None => "It did not win the paired test within the budget.",
        }
    }

    /// Whether it was shown to be neither good nor bad.
    pub fn is_open(&self) -> bool {
        matches!(self.decision, None | Some(Decision::NoGain))
    }
}

fn rows(Tally { pairs, parent, child, .. }: &Tally) -> Vec<Row> {
    let row = |what: &str, figure: &dyn Fn(&Score) -> String| Row::new(what, &figure(parent), &figure(child));
    let mut rows = vec![
        row("Held-out tasks solved", &|side| format!("{} of {pairs}", side.solved)),
        row("Steps", &|side| side.steps.to_string()),
        row("Tokens", &|side| side.tokens().to_string()),
    ];
    if parent.usage.cost_usd.and(child.usage.cost_usd).is_some() {
        rows.push(row("Cost in USD", &|side| format!("{:.2}", side.usage.cost_usd.unwrap_or_default())));
    }
    rows
}
