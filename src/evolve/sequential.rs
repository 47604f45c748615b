//! A paired sequential test. It bets on the child in each pair that only one side solves. If the child is no better,
//! the stake is not expected to grow, so by Ville's inequality it reaches 20 with a chance of at most 1 in 20, however
//! long the test goes on.

const ON_A_WIN: f64 = 1.4;
const ON_A_LOSS: f64 = 0.6;
const ENOUGH: f64 = 20.0;
/// Below this, the rest of the budget would most likely be wasted.
const HOPELESS: f64 = 0.1;

#[derive(Default)]
pub(super) struct Tally {
    pub pairs: u32,
    /// The tasks that each side solved.
    pub parent: u32,
    pub child: u32,
    wins: i32,
    losses: i32,
}

impl Tally {
    pub fn add(&mut self, parent_solved: bool, child_solved: bool) {
        self.pairs += 1;
        self.parent += u32::from(parent_solved);
        self.child += u32::from(child_solved);
        self.wins += i32::from(child_solved && !parent_solved);
        self.losses += i32::from(parent_solved && !child_solved);
    }

    /// Whether the child is better, once that is settled.
    pub fn decision(&self) -> Option<bool> {
        let stake = ON_A_WIN.powi(self.wins) * ON_A_LOSS.powi(self.losses);
        if (HOPELESS..ENOUGH).contains(&stake) { None } else { Some(stake >= ENOUGH) }
    }
}

#[cfg(test)]
mod tests {
    use super::Tally;

    /// The share of 20,000 simulated tests that accept the child.
    fn accepted(parent: f64, child: f64, budget: u32) -> f64 {
        let mut random = fastrand::Rng::with_seed(7);
        let mut test = || {
            let mut tally = Tally::default();
            while tally.pairs < budget && tally.decision().is_none() {
                tally.add(random.f64() < parent, random.f64() < child);
            }
            tally.decision() == Some(true)
        };
        let share = (0..20_000).filter(|_| test()).count() as f64 / 20_000.0;
        println!("parent {parent}, child {child}, {budget} pairs: {share}");
        share
    }

    #[test]
    fn a_child_that_is_no_better_is_accepted_at_most_once_in_twenty() {
        for (parent, child, budget) in
            [(0.5, 0.5, 100), (0.5, 0.5, 2000), (0.2, 0.2, 100), (0.9, 0.9, 100), (0.6, 0.5, 100)]
        {
            assert!(accepted(parent, child, budget) <= 0.05);
        }
    }

    #[test]
    fn a_better_child_is_accepted_the_more_often_the_better_it_is() {
        let power = [0.6, 0.7, 0.8].map(|child| accepted(0.5, child, 100));
        assert!(power[0] > 0.15 && power[1] > 0.6 && power[2] > 0.95, "{power:?}");
    }
}
