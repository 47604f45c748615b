//! JUnit XML from any other runner. An id is `class::test`.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::{Results, Scope, Verdict, pattern, shell, words};
use crate::types::text::shell_word;

const COMMITTED: &str = "committed";
const DEPENDENCIES: [&str; 10] =
    [".git", "node_modules", ".venv", "venv", "site-packages", "vendor", ".tox", ".gradle", "deps", "incremental"];
const LARGEST_REPORT: u64 = 64 << 20;

/// Shell text that lists the committed XML files. The list's age is also the time at which the run began, and the
/// pause keeps that apart from the time of the checkout on a file system with a coarse clock.
pub(super) fn mark_start(reports: &Path) -> String {
    let list = shell_word(&reports.join(COMMITTED).to_string_lossy()).to_string();
    format!("sleep 0.02; git ls-files -z -- '*.xml' >{list} 2>/dev/null || :; ")
}

pub(super) fn maven_arguments(scope: Scope<'_>) -> Vec<String> {
    let name = |id: &str| {
        let (class, method) = id.split_once("::").unwrap_or((id, ""));
        let class = class.trim_end_matches(".java").rsplit('/').next().unwrap_or(class);
        match method.split(['(', '[']).next().filter(|method| pattern!(r"^\w+$").is_match(method)) {
            _ if pattern!(r"^[a-z]\w*$").is_match(id) => format!("*#*{id}*"),
            Some(method) => format!("{class}#{method}"),
            None => class.into(),
        }
    };
    let selection = match scope {
        Scope::All => return words(["--fail-at-end"]),
        Scope::Only(ids) => ids.iter().map(|id| name(id)).collect::<Vec<_>>().join(","),
        Scope::Filter(text) => name(text),
    };
    words(["--fail-at-end", &format!("-Dtest={selection}"), "-Dsurefire.failIfNoSpecifiedTests=false"])
}

/// The reports written during the run, except those of the runners that were `already` read.
pub(super) fn read(command: &str, reports: &Path, checkout: &Path, already: &[Results]) -> Option<Results> {
    let list = reports.join(COMMITTED);
    let changed = |file: &fs::Metadata| (file.ctime(), file.ctime_nsec());
    let start = changed(&fs::metadata(&list).ok()?);
    let committed = String::from_utf8_lossy(&fs::read(&list).ok()?).into_owned();
    let committed: BTreeSet<_> = committed.split('\0').map(|path| checkout.join(path)).collect();
    let words = shell::commands(command).into_iter().flatten();
    let named = words.filter_map(|word| word.text.rsplit(['=', ':']).next().map(|path| checkout.join(path)));
    let candidates: BTreeSet<_> = xml_files(checkout).chain(named.filter(|path| is_xml(path))).collect();
    let fresh = candidates.difference(&committed).filter(|path| {
        fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() <= LARGEST_REPORT && changed(&file) >= start)
    });
    let texts = fresh.filter_map(|path| fs::read(path).ok());
    texts.filter_map(|bytes| parse(&String::from_utf8_lossy(&bytes), checkout, already)).reduce(Results::merge)
}

fn is_xml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "xml")
}

fn xml_files(checkout: &Path) -> impl Iterator<Item = PathBuf> {
    let mut walk = ignore::WalkBuilder::new(checkout);
    walk.standard_filters(false).filter_entry(|entry| !DEPENDENCIES.iter().any(|name| entry.file_name() == *name));
    // A build copies committed resources, sample reports among them, into these.
    let copied = pattern!(r"/(test-classes|classes|resources)/");
    let inside = checkout.as_os_str().len();
    let files = walk.build().flatten().filter(|entry| !entry.path_is_symlink()).map(ignore::DirEntry::into_path);
    files.filter(move |path| is_xml(path) && !copied.is_match(path.to_string_lossy().get(inside..).unwrap_or("")))
}

pub(super) fn parse(text: &str, checkout: &Path, already: &[Results]) -> Option<Results> {
    let document = roxmltree::Document::parse(text).ok()?;
    let root = document.root_element();
    let title = root.attribute("name").or_else(|| root.first_element_child()?.attribute("name")).unwrap_or("");
    let repeats =
        already.iter().filter_map(|results| results.runner.as_deref()).any(|runner| title.starts_with(runner));
    if repeats || !matches!(root.tag_name().name(), "testsuite" | "testsuites") {
        return None;
    }
    let mut results = Results::of("JUnit XML");
    let cases: Vec<_> = root.descendants().filter(|node| node.has_tag_name("testcase")).collect();
    for case in &cases {
        let class = case.attribute("classname").or_else(|| case.parent()?.attribute("name")).unwrap_or("");
        let has = |tag: &str| case.children().any(|child| child.has_tag_name(tag));
        let verdict = match (has("failure") || has("error"), has("skipped")) {
            (true, _) => Verdict::Failed,
            (_, true) => Verdict::Skipped,
            _ => Verdict::Passed,
        };
        match case.attribute("name").unwrap_or("") {
            "" | "initializationError" => results.unloaded.extend((verdict == Verdict::Failed).then(|| class.into())),
            name => {
                let id = if class.is_empty() { name.into() } else { format!("{class}::{name}") };
                results.record(id.replace(&format!("{}/", checkout.display()), ""), verdict);
            }
        }
    }
    let count = |name: &str| root.attribute(name).and_then(|count| count.parse::<usize>().ok()).unwrap_or(0);
    results.complete =
        count("tests") <= cases.len() && (count("failures").max(count("errors")) == 0 || results.any_failure());
    Some(results)
}
