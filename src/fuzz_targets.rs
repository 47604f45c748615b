//! The checks behind the targets in `fuzz/`. Each panics on an input that shows a fault.

type Check = fn(&[u8]);

const TARGETS: [(&str, Check); 5] = [
    ("bundle", crate::action::fuzzing::check),
    ("diff", crate::git::fuzzing::check),
    ("model_stream", crate::model::fuzzing::check),
    ("runner_output", crate::ecosystem::suite::fuzzing::check),
    ("shell", crate::gate::fuzzing::check),
];

/// Runs the check of `target`.
pub fn check(target: &str, bytes: &[u8]) {
    let (_, check) = TARGETS.iter().find(|(name, _)| *name == target).expect("the target has a check");
    check(bytes);
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    #[test]
    fn every_seed_and_every_find_passes() {
        let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/fuzz");
        for (target, _) in super::TARGETS {
            let files: Vec<_> = fs::read_dir(samples.join(target)).unwrap().map(|it| it.unwrap().path()).collect();
            assert!(!files.is_empty(), "{target} has no seed");
            for file in files {
                println!("{}", file.display());
                super::check(target, &fs::read(file).unwrap());
            }
        }
    }
}
