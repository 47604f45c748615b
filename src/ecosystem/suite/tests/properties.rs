//! Seeded damage to what the real runners wrote.

use std::fs;
use std::path::Path;

use super::super::{digest, junit};
use super::{fixture, read, suite};
use crate::types::fuzz;

#[test]
fn property_a_mutated_report_is_read_alike_twice_and_its_digest_fits() {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/runners")).unwrap();
    let mut names: Vec<_> = folder.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    let (npm, root) = (suite("npm test", &[]), Path::new("/project"));
    for (seed, mut rng) in fuzz::rounds(200) {
        let (name, reports) = (rng.choice(&names).unwrap(), tempfile::tempdir().unwrap());
        let text = fuzz::text(&mut rng, &[fixture(name)]);
        fs::write(reports.path().join(name), &text).unwrap();
        let results = || match name.rsplit('.').next() {
            Some("txt") => Some(read(&text)),
            Some("xml") => junit::parse(&text, root, &[]),
            _ => Some(npm.read_merged("", reports.path(), root)),
        };
        assert_eq!(results(), results(), "seed {seed}");
        let limit = rng.usize(..3000);
        assert!(digest(&text, limit).len() <= limit, "seed {seed}");
    }
}
