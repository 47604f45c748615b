//! A paired sequential test. Each claim about the child has a stake, which is bet on it in every pair. If the claim is
//! false the stake is not expected to grow, so by Ville's inequality it reaches N with a chance of at most 1 in N,
//! however long the test goes on.
//!
//! A child wins with "as much" (5%), and either "more" (4%) or "cheaper" (1%). So one that solves clearly less wins at
//! most 5% of the time, and so does one that neither solves more nor costs less.

use crate::types::Usage;

const ENOUGH_FOR_AS_MUCH: f64 = 20.0;
const ENOUGH_FOR_MORE: f64 = 25.0;
const ENOUGH_FOR_CHEAPER: f64 = 100.0;
const ENOUGH_FOR_FEWER: f64 = 10.0;
const ENOUGH_FOR_DEARER: f64 = 20.0;
/// Below this, the rest of the budget would most likely be wasted. So it would after so many ties in a row.
const HOPELESS: f64 = 0.1;
const MOST_TIES: u32 = 30;
/// "Clearly" is by a tenth: of the cost, or of the tasks that either side solves.
const MARGIN: f64 = 0.1;
const BET_ON_MORE: f64 = 0.45;
/// Half of the stake goes on each. The bold one pays where the two sides nearly always agree.
const BETS_ON_AS_MUCH: [f64; 2] = [0.45, 0.95];
const BET_ON_COST: f64 = 0.8;

/// One run, or the sum of one side's.
#[derive(Debug, Clone, Default)]
pub(super) struct Score {
    pub solved: u32,
    pub steps: u32,
    pub usage: Usage,
}

/// What a child has to show.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Aim {
    Better,
    /// For one that has shown its worth with a regression test.
    NoWorse,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Decision {
    SolvesMore,
    CostsLess,
    NoWorse,
    SolvesFewer,
    CostsMore,
    NoGain,
}

#[derive(Clone, Copy)]
struct Stake {
    now: f64,
    highest: f64,
}

#[derive(Default)]
pub(super) struct Tally {
    pub pairs: u32,
    pub parent: Score,
    pub child: Score,
    ties_in_a_row: u32,
    halves_of_as_much: [Stake; 2],
    as_much: Stake,
    more: Stake,
    fewer: Stake,
    cheaper: Stake,
    dearer: Stake,
}

impl Default for Stake {
    fn default() -> Self {
        Self { now: 1.0, highest: 1.0 }
    }
}

impl Stake {
    /// `gain` is not expected to be above 0 if the claim is false.
    fn bet(&mut self, share: f64, gain: f64) {
        self.set(self.now * (1.0 + share * gain));
    }

    fn set(&mut self, now: f64) {
        *self = Self { now, highest: self.highest.max(now) };
    }
}

impl Score {
    pub fn tokens(&self) -> u64 {
        self.usage.input_tokens.saturating_add(self.usage.output_tokens)
    }

    fn add(&mut self, run: &Self) {
        self.solved += run.solved;
        self.steps += run.steps;
        self.usage.add(&run.usage);
    }
}

/// In dollars where the model has a price, since cached tokens cost less and output more. Else in tokens.
fn costs(parent: &Score, child: &Score) -> (f64, f64) {
    let dollars = parent.usage.cost_usd.zip(child.usage.cost_usd).filter(|(parent, _)| *parent > 0.0);
    dollars.unwrap_or((parent.tokens() as f64, child.tokens() as f64))
}

/// From -1 to 1, and above 0 if `one` is the larger.
fn excess(one: f64, other: f64) -> f64 {
    if one + other > 0.0 { (one - other) / (one + other) } else { 0.0 }
}

impl Tally {
    pub fn add(&mut self, parent: &Score, child: &Score) {
        self.pairs += 1;
        self.parent.add(parent);
        self.child.add(child);
        let lead = f64::from(child.solved) - f64::from(parent.solved);
        self.ties_in_a_row = if child.solved == parent.solved { self.ties_in_a_row + 1 } else { 0 };
        self.more.bet(BET_ON_MORE, lead);
        self.fewer.bet(BET_ON_MORE, -lead);
        // A task that neither solves is no sign that they solve as much.
        if parent.solved + child.solved > 0 {
            for (half, share) in self.halves_of_as_much.iter_mut().zip(BETS_ON_AS_MUCH) {
                half.bet(share, lead + MARGIN);
            }
            self.as_much.set(self.halves_of_as_much.iter().map(|half| half.now / 2.0).sum());
        }
        // Giving up is cheap, so only what both solved is priced.
        if parent.solved + child.solved == 2 {
            let (parents, childs) = costs(parent, child);
            self.cheaper.bet(BET_ON_COST, excess(parents * (1.0 - MARGIN), childs));
            self.dearer.bet(BET_ON_COST, excess(childs, parents * (1.0 + MARGIN)));
        }
    }

    /// `None` until it is settled.
    pub fn decision(&self, aim: Aim) -> Option<Decision> {
        let (parents_cost, childs_cost) = costs(&self.parent, &self.child);
        let is_behind = self.child.solved < self.parent.solved;
        let solves_as_much = self.as_much.highest >= ENOUGH_FOR_AS_MUCH && !is_behind;
        let is_cheaper = self.cheaper.highest >= ENOUGH_FOR_CHEAPER && childs_cost <= parents_cost * (1.0 - MARGIN);
        let is_level = self.more.now < HOPELESS && self.fewer.now <= 1.0;
        let cannot_win = self.cheaper.now <= 1.0 && (is_level || self.ties_in_a_row >= MOST_TIES);
        if solves_as_much && self.more.highest >= ENOUGH_FOR_MORE {
            Some(Decision::SolvesMore)
        } else if solves_as_much && is_cheaper {
            Some(Decision::CostsLess)
        } else if self.dearer.highest >= ENOUGH_FOR_DEARER && self.child.solved <= self.parent.solved {
            Some(Decision::CostsMore)
        } else if aim == Aim::NoWorse && solves_as_much && childs_cost <= parents_cost * (1.0 + MARGIN) {
            Some(Decision::NoWorse)
        } else if is_behind && self.fewer.highest >= ENOUGH_FOR_FEWER {
            Some(Decision::SolvesFewer)
        } else if (aim == Aim::Better && cannot_win) || self.as_much.now < HOPELESS * HOPELESS {
            Some(Decision::NoGain)
        } else {
            None
        }
    }
}

impl Decision {
    pub fn accepts(self) -> bool {
        matches!(self, Self::SolvesMore | Self::CostsLess | Self::NoWorse)
    }
}

#[cfg(test)]
mod tests {
    use super::{Aim, Decision, Score, Tally};
    use crate::types::Usage;

    /// What each side solves, how often the task and not luck decides that, and the child's share of the tokens.
    #[derive(Debug, Clone, Copy)]
    struct Sides {
        parent: f64,
        child: f64,
        agreement: f64,
        cost: f64,
    }

    fn sides(parent: f64, child: f64, agreement: f64, cost: f64) -> Sides {
        Sides { parent, child, agreement, cost }
    }

    /// The share of 5,000 simulated tests that accept the child. A run takes from half to twice its usual tokens.
    fn accepted(sides: Sides, aim: Aim, budget: u32) -> f64 {
        let mut random = fastrand::Rng::with_seed(7);
        let mut test = || {
            let mut tally = Tally::default();
            while tally.pairs < budget && tally.decision(aim).is_none() {
                let (difficulty, is_shared) = (random.f64(), random.f64() < sides.agreement);
                let mut run = |rate: f64, cost: f64| {
                    let solved = u32::from(if is_shared { difficulty } else { random.f64() } < rate);
                    let input_tokens = (1e5 * cost * 2f64.powf(random.f64() * 2.0 - 1.0)) as u64;
                    Score { solved, steps: 1, usage: Usage { input_tokens, ..Usage::default() } }
                };
                tally.add(&run(sides.parent, 1.0), &run(sides.child, sides.cost));
            }
            tally.decision(aim).is_some_and(Decision::accepts)
        };
        let share = (0..5000).filter(|_| test()).count() as f64 / 5000.0;
        println!("{sides:?}, {aim:?}, {budget} pairs: {:.1}%", share * 100.0);
        share
    }

    #[test]
    fn a_child_that_is_no_better_and_not_clearly_cheaper_is_accepted_at_most_once_in_twenty() {
        for agreement in [0.0, 0.8, 1.0] {
            for (rate, cost, budget) in
                [(0.5, 1.0, 100), (0.5, 0.9, 1000), (0.9, 0.9, 100), (0.2, 1.0, 100), (0.5, 2.0, 100)]
            {
                assert!(accepted(sides(rate, rate, agreement, cost), Aim::Better, budget) <= 0.05);
            }
        }
    }

    #[test]
    fn so_is_one_that_saves_tokens_by_solving_a_tenth_less_or_nothing() {
        for aim in [Aim::Better, Aim::NoWorse] {
            for (parent, child, agreement) in
                [(0.5, 0.45, 1.0), (0.5, 0.4, 0.8), (0.9, 0.8, 0.0), (0.05, 0.0, 0.0), (0.0, 0.0, 0.0)]
            {
                assert!(accepted(sides(parent, child, agreement, 0.5), aim, 300) <= 0.05);
            }
        }
    }

    #[test]
    fn a_better_child_is_accepted_the_more_often_the_better_it_is() {
        let power = [0.6, 0.7, 0.8].map(|child| accepted(sides(0.5, child, 0.0, 1.0), Aim::Better, 100));
        assert!(power[0] > 0.15 && power[1] > 0.6 && power[2] > 0.95, "{power:?}");
        assert!(accepted(sides(0.5, 0.6, 0.8, 1.0), Aim::Better, 100) > 0.3);
        let power = [50, 100, 300].map(|budget| accepted(sides(0.255, 0.33, 0.8, 1.0), Aim::Better, budget));
        assert!(power.is_sorted() && power[2] > 0.6, "{power:?}");
    }

    #[test]
    fn half_the_tokens_win_and_twice_the_tokens_lose() {
        assert!(accepted(sides(0.5, 0.5, 1.0, 0.5), Aim::Better, 100) > 0.9);
        assert!(accepted(sides(0.5, 0.5, 0.8, 0.5), Aim::Better, 100) > 0.15);
        assert!(accepted(sides(0.5, 0.5, 0.8, 0.5), Aim::Better, 300) > 0.4);
        assert!(accepted(sides(0.5, 0.5, 1.0, 1.0), Aim::NoWorse, 100) > 0.8);
        assert!(accepted(sides(0.5, 0.5, 0.8, 2.0), Aim::NoWorse, 100) <= 0.05);
    }
}
