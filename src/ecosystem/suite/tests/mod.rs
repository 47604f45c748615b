mod commands;
mod properties;
mod readers;

use std::path::Path;

use super::{Results, Suite, Verdict};

fn fixture(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/runners").join(name)).unwrap()
}

fn suite(command: &str, files: &[(&str, &str)]) -> Suite {
    Suite::new(command, &|path| files.iter().find(|(name, _)| *name == path).map(|(_, text)| text.to_string()))
}

/// As if a script had hidden the runner.
fn read(output: &str) -> Results {
    suite("./check", &[]).read_merged(output, Path::new("/no/reports"), Path::new("/project"))
}

/// The ids that passed, failed and were skipped, without `prefix`.
fn by_verdict(results: &Results, prefix: &str) -> [String; 3] {
    [Verdict::Passed, Verdict::Failed, Verdict::Skipped].map(|wanted| {
        let ids = results.tests.iter().filter(|(_, verdict)| **verdict == wanted);
        ids.map(|(id, _)| id.strip_prefix(prefix).unwrap_or(id)).collect::<Vec<_>>().join(", ")
    })
}
