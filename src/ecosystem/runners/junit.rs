//! JUnit XML, from Maven, Gradle or any other writer. An id is `class::test`.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::finished_run::FinishedRun;
use crate::ecosystem::results::{Results, TestStatus};
use crate::ecosystem::tree::joined;
use crate::types::text::is_listed;

pub(crate) const RUNNER: &str = "JUnit XML";
const DEPENDENCIES: &str = ".git node_modules .venv venv site-packages vendor .tox .gradle";
/// Where a build copies committed resources, sample reports among them. A module may have such a name too.
const BUILD_OUTPUT: &str = "deps incremental classes test-classes resources";
const LARGEST_REPORT: u64 = 64 << 20;

/// The reports that the run wrote, in the checkout or where a step says, if their file name starts with `prefix`.
pub(crate) fn read(run: &FinishedRun<'_>, prefix: &str) -> Option<Results> {
    let changed = |file: &fs::Metadata| (file.ctime(), file.ctime_nsec());
    let start = changed(&fs::metadata(FinishedRun::start_mark(run.reports)).ok()?);
    let is_wanted = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(prefix) && name.ends_with(".xml")
    };
    let mut paths: BTreeSet<_> = files_in(run).chain(named_by_steps(run)).filter(is_wanted).collect();
    for tracked in run.tracked_xml {
        paths.remove(&run.checkout.join(tracked));
    }
    paths.retain(|path| {
        fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() <= LARGEST_REPORT && changed(&file) >= start)
    });
    let contents = paths.iter().filter_map(|path| fs::read(path).ok());
    contents.filter_map(|bytes| parse(&String::from_utf8_lossy(&bytes), run)).reduce(Results::merge)
}

fn files_in(run: &FinishedRun<'_>) -> impl Iterator<Item = PathBuf> {
    let places = run.untracked.map_or(vec![Path::new("")], |paths| paths.iter().map(Path::new).collect());
    let is_searched = |path: &&Path| path.ancestors().all(|it| it == "" || may_hold_reports(&run.checkout.join(it)));
    let places: Vec<_> = places.into_iter().filter(is_searched).map(|path| run.checkout.join(path)).collect();
    let walks = places.into_iter().filter(|path| !path.is_symlink()).flat_map(|path| {
        ignore::WalkBuilder::new(path).standard_filters(false).filter_entry(|it| may_hold_reports(it.path())).build()
    });
    walks.flatten().filter(|entry| !entry.path_is_symlink()).map(ignore::DirEntry::into_path)
}

fn may_hold_reports(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let is_a_module = || ["pom.xml", "build.gradle", "build.gradle.kts"].iter().any(|file| folder.join(file).exists());
    !is_listed(DEPENDENCIES, &name) && (!is_listed(BUILD_OUTPUT, &name) || is_a_module())
}

/// Only those outside the checkout, which the walk does not find.
fn named_by_steps(run: &FinishedRun<'_>) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for step in run.steps {
        for word in step.command.texts() {
            let path = word.rsplit(['=', ':']).next().unwrap_or(word);
            let stays_inside = joined(&format!("root/{}", step.folder), path).starts_with("root/");
            if path.starts_with('/') || !stays_inside {
                paths.push(run.checkout.join(&step.folder).join(path));
            }
        }
    }
    paths
}

fn parse(text: &str, run: &FinishedRun<'_>) -> Option<Results> {
    let document = roxmltree::Document::parse(text).ok()?;
    let root = document.root_element();
    if !matches!(root.tag_name().name(), "testsuite" | "testsuites") {
        return None;
    }
    let mut results = Results::of(RUNNER);
    let mut has_failure = false;
    let cases: Vec<_> = root.descendants().filter(|node| node.has_tag_name("testcase")).collect();
    for case in &cases {
        let class = case.attribute("classname").or_else(|| case.parent()?.attribute("name")).unwrap_or("");
        let name = case.attribute("name").unwrap_or("");
        let status = status_of(*case);
        has_failure |= status == TestStatus::Failed;
        let failure = failure_of(*case).map(|text| run.without_checkout(&text));
        if !matches!(name, "" | "initializationError") {
            let id = if class.is_empty() { name.into() } else { format!("{class}::{name}") };
            let result = results.record(run.without_checkout(&id), status);
            result.note_failure(failure.as_deref());
            let file = case.attribute("file").map(|file| run.relative(file));
            result.file = file.filter(|file| !file.starts_with('/') && run.checkout.join(file).is_file());
        } else if status == TestStatus::Failed {
            results.record_unloaded(class.into(), failure.as_deref());
        }
    }
    let count = |name: &str| root.attribute(name).and_then(|count| count.parse::<usize>().ok()).unwrap_or(0);
    results.complete = count("tests") <= cases.len() && (has_failure || count("failures").max(count("errors")) == 0);
    Some(results)
}

fn status_of(case: roxmltree::Node<'_, '_>) -> TestStatus {
    let has = |tag: &str| case.children().any(|child| child.has_tag_name(tag));
    if has("failure") || has("error") {
        TestStatus::Failed
    } else if has("skipped") || matches!(case.attribute("status"), Some("disabled" | "notrun" | "skipped")) {
        TestStatus::Skipped
    } else {
        TestStatus::Passed
    }
}

fn failure_of(case: roxmltree::Node<'_, '_>) -> Option<String> {
    let failure = case.children().find(|child| child.has_tag_name("failure") || child.has_tag_name("error"))?;
    let class = failure.attribute("type").unwrap_or("");
    let kind = class.rsplit('.').next().unwrap_or(class);
    match failure.attribute("message").filter(|message| !message.trim().is_empty()) {
        Some(message) if message.contains(kind) => Some(message.replacen(class, kind, 1)),
        Some(message) => Some(format!("{kind}: {message}")),
        None => failure.text().filter(|text| !text.trim().is_empty()).or(failure.attribute("type")).map(Into::into),
    }
}
