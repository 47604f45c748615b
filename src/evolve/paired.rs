//! Gives both sides the same held-out tasks until the sequential test is decided or the budget is spent.

use std::collections::BTreeSet;

use super::archive::Row;
use super::sequential::{Aim, Decision, Score, Tally};
use crate::eval::Task;
use crate::types::text::count;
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
    pub most_pairs: u32,
    pub tasks: &'a [Task],
    pub aim: Aim,
    pub observer: &'a dyn Observer,
}

/// What came of giving one side a task.
pub(super) enum SideResult {
    Scored(Score),
    /// Nobody could solve it here, so it is not drawn again.
    Unusable,
    /// The test ends, and this pair does not count.
    Stop,
}

pub(super) struct Measured {
    /// `None` if the budget ended first.
    pub decision: Option<Decision>,
    pub rows: Vec<Row>,
    pub pairs: u32,
    /// How many different ones were drawn.
    tasks: usize,
}

impl PairedTest<'_> {
    pub fn run<E>(&self, mut run_side: impl FnMut(&Task, Side) -> Result<SideResult, E>) -> Result<Measured, E> {
        let mut tally = Tally::default();
        let mut usable: Vec<_> = self.tasks.iter().collect();
        let mut drawn = BTreeSet::new();
        'pairs: while tally.pairs < self.most_pairs && tally.decision(self.aim).is_none() {
            // Drawn with replacement, so that the pairs are independent.
            let Some(task) = fastrand::choice(usable.iter().copied()) else { break };
            // They take turns to go first, since the second finds the provider's cache warm.
            let order =
                if tally.pairs.is_multiple_of(2) { [Side::Parent, Side::Child] } else { [Side::Child, Side::Parent] };
            let [mut parent, mut child] = [Score::default(), Score::default()];
            for side in order {
                match run_side(task, side)? {
                    SideResult::Scored(score) if side == Side::Parent => parent = score,
                    SideResult::Scored(score) => child = score,
                    SideResult::Unusable => {
                        usable.retain(|other| other.id != task.id);
                        continue 'pairs;
                    }
                    SideResult::Stop => break 'pairs,
                }
            }
            drawn.insert(&task.id);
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
        Ok(Measured { decision: tally.decision(self.aim), rows: rows(&tally), pairs: tally.pairs, tasks: drawn.len() })
    }
}

impl Measured {
    pub fn sentence(&self) -> String {
        let finding = match self.decision {
            Some(Decision::SolvesMore) => "It won the paired test at the 5% level: it solves more.",
            Some(Decision::CostsLess) => "It won the paired test at the 5% level: it solves as much for clearly less.",
            Some(Decision::NoWorse) => {
                "In the paired test it solves as much, at the 5% level, and costs about the same."
            }
            Some(Decision::SolvesFewer) => "It lost the paired test: it solved fewer tasks.",
            Some(Decision::CostsMore) => "It lost the paired test: it solves no more, for clearly more.",
            Some(Decision::NoGain) => "It did not win the paired test: it showed no gain.",
            None => "It did not win the paired test within the budget.",
        };
        format!("{finding} That is {} of runs, on {}.", count(self.pairs as usize, "pair"), count(self.tasks, "task"))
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
