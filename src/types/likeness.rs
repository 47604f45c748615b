//! Whether two sentences say the same, going by their words.

use std::collections::BTreeSet;

const FILLER: &str = "the and was were that this with for not its did does has had have from but when agent model text \
    please you can could should would here are our";
/// Two texts are alike if they share this much of their words.
const ALIKE: f64 = 0.5;

pub(crate) struct Words(BTreeSet<String>);

impl Words {
    pub fn of(text: &str) -> Self {
        let lower = text.to_lowercase();
        let telling = lower
            .split(|c: char| !c.is_alphabetic())
            .filter(|word| word.len() > 2 && !FILLER.split_whitespace().any(|filler| filler == *word));
        // The first letters do for a stem.
        Self(telling.map(|word| word.trim_end_matches('s').chars().take(5).collect()).collect())
    }

    pub fn shared_with(&self, other: &Self) -> usize {
        self.0.intersection(&other.0).count()
    }

    pub fn are_like(&self, other: &Self) -> bool {
        let shared = self.shared_with(other);
        shared as f64 >= ALIKE * (self.0.len() + other.0.len() - shared).max(1) as f64
    }
}

pub(crate) fn are_alike(one: &str, other: &str) -> bool {
    one == other || Words::of(one).are_like(&Words::of(other))
}
