//! Whether two sentences say the same, going by their words.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::text::{is_listed, pattern};

const FILLER: &str = "the and was were that this with for not its did does has had have from but when agent model text \
    please you can could should would here are our";
/// Two texts are alike if they share this much of their words.
const ALIKE: f64 = 0.5;

pub(crate) struct Words(BTreeSet<String>);

impl Words {
    pub fn of(text: &str) -> Self {
        let lower = text.to_lowercase();
        let telling =
            lower.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 2 && !is_listed(FILLER, word));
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

/// Whether they are alike, and neither forbids what the other asks for.
pub(crate) fn agree(one: &str, other: &str) -> bool {
    static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)(?:\b(?:never|not|no|avoid|without|instead of|rather than)|n['’]t)\b([^,;:.]*)")
    });
    let denied = |text| Words::of(&DENIAL.captures_iter(text).map(|found| found[1].to_owned()).collect::<String>());
    let [ours, theirs] = [denied(one), denied(other)];
    let is_opposite = if ours.0.is_empty() || theirs.0.is_empty() {
        2 * (ours.0.len() + theirs.0.len()) > Words::of(one).shared_with(&Words::of(other))
    } else {
        ours.shared_with(&theirs) == 0
    };
    one == other || (are_alike(one, other) && !is_opposite)
}
