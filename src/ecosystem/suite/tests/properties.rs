//! Seeded damage to what the real runners wrote.

use super::super::{Scope, digest};
use super::{fixture, read_saved, suite};
use crate::types::fuzz;

const EVENTS: &str = r#"{"event":"start","runner":"pytest"}
{"event":"running","id":"a.py::test","file":"/project/a.py"}
{"event":"test","id":"a.py::test","file":"/project/a.py","status":"failed","failed_subtests":["(a=1)"]}
{"event":"end","complete":true}
"#;

#[test]
fn property_a_mutated_report_is_read_alike_twice_and_its_digest_fits() {
    let saved = [
        ("cargo", fixture("cargo.txt")),
        ("nextest", fixture("nextest.txt")),
        ("go", fixture("go-json.txt")),
        ("events", EVENTS.into()),
    ];
    for (seed, mut rng) in fuzz::rounds(200) {
        let (kind, whole) = rng.choice(&saved).unwrap();
        let text = fuzz::text(&mut rng, std::slice::from_ref(whole));
        assert_eq!(read_saved(kind, &text), read_saved(kind, &text), "seed {seed}");
        let limit = rng.usize(..3000);
        assert!(digest(&text, limit).len() <= limit, "seed {seed}");
    }
}

#[test]
fn property_a_mutated_command_or_filter_never_panics() {
    let lines = ["cd é && A='b c' python3 -W error -m pytest; mvn test | tee log && cargo test $(go list)".to_string()];
    for (_, mut rng) in fuzz::rounds(100) {
        let text = fuzz::text(&mut rng, &lines);
        let reports = tempfile::tempdir().unwrap();
        suite(&text, &[]).invocation(Scope::Filter(&text), reports.path()).unwrap();
    }
}
