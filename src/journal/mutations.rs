//! Seeded damage to a real journal.

use super::{State, record};
use crate::types::fuzz;

#[test]
fn property_a_mutated_journal_is_refused_or_gives_a_state() {
    let corpus = [include_bytes!("../../tests/fixtures/journal-v1.jsonl")];
    for (seed, mut rng) in fuzz::rounds(500) {
        let bytes = fuzz::bytes(&mut rng, &corpus);
        if let Ok((entries, whole)) = record::parse(&bytes) {
            assert!(!bytes[whole..].contains(&b'\n') && State::of(&entries).is_ok(), "seed {seed}");
        }
    }
}
