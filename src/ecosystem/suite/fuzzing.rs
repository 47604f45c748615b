//! What must hold for any bytes that a test runner leaves.

use std::fs;
use std::sync::LazyLock;

use tempfile::TempDir;

use super::{Suite, cannot_start, digest, first_error};
use crate::ecosystem::runners::FinishedRun;
use crate::ecosystem::tree::TreeFiles;
use crate::types::text::strip_ansi;

/// Where a report may be, by the first line that names it. With any other, the rest is the runner's output.
const PLACES: [&str; 5] =
    ["reports/cargo-1", "reports/nextest-1", "reports/go-1", "reports/events-1", "checkout/TEST-a.xml"];
const DIGEST_BYTES: usize = 500;

pub(crate) fn check(bytes: &[u8]) {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().expect("a temporary folder"));
    static SUITE: LazyLock<Suite> = LazyLock::new(|| Suite::of("./check", TreeFiles { paths: &[], read: &|_| None }));
    let text = String::from_utf8_lossy(bytes);
    let (name, report) = text.split_once('\n').unwrap_or_default();
    let [reports, checkout] = ["reports", "checkout"].map(|name| FOLDER.path().join(name));
    let place = PLACES.iter().find(|place| **place == name).map(|place| FOLDER.path().join(place));
    let save = || {
        [&reports, &checkout].into_iter().try_for_each(fs::create_dir_all)?;
        fs::write(FinishedRun::start_mark(&reports), "")?;
        place.iter().try_for_each(|file| fs::write(file, report).and(fs::write(file.with_extension("ended"), "1")))
    };
    save().expect("the report is saved");

    let output = if place.is_some() { String::new() } else { strip_ansi(report).into() };
    let results = SUITE.read(&output, &reports, &checkout, None);
    assert!(results.tests.values().all(|test| !test.statuses.is_empty()), "a test has no status");
    assert!(digest(&output, DIGEST_BYTES).len() <= DIGEST_BYTES);
    first_error(&output);
    cannot_start("./check", Some(1), &output);
    for file in place.iter().flat_map(|file| [file.clone(), file.with_extension("ended")]) {
        fs::remove_file(file).expect("the report is removed");
    }
}
