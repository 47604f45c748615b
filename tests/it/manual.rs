//! The manual's links lead somewhere, and the messages that it quotes are the program's.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag};
use regex::Regex;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = ignore::Walk::new(Path::new(ROOT).join(folder)).map(|file| file.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|it| it == extension)).collect()
}

/// As GitHub makes them of the headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap().to_lowercase();
    let headings = text.lines().filter_map(|line| line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' '));
    headings
        .map(|words| words.replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), ""))
        .collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let others = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "SECURITY.md", "reflections/README.md"];
    let pages = ["docs", "example", "benches"].map(|folder| files_in(folder, "md")).concat();
    let mut broken = Vec::new();
    for page in pages.into_iter().chain(others.map(|it| Path::new(ROOT).join(it))) {
        for event in Parser::new_ext(&fs::read_to_string(&page).unwrap(), Options::ENABLE_TABLES) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else { continue };
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_there = target.exists() && (anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor));
            // A cycle of evolve runs these tests without the task suite.
            if !is_there && !file.contains("://") && !file.contains("evals/") {
                broken.push(format!("{}: {dest_url}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

fn source() -> String {
    let is_a_test =
        |file: &PathBuf| file.strip_prefix(ROOT).unwrap().iter().any(|it| it == "tests" || it == "tests.rs");
    files_in("src", "rs").iter().filter(|file| !is_a_test(file)).map(|file| fs::read_to_string(file).unwrap()).collect()
}

#[test]
fn every_page_that_the_source_names_exists() {
    for page in Regex::new(r"docs/[a-z-]+\.md").unwrap().find_iter(&source()) {
        assert!(Path::new(ROOT).join(page.as_str()).exists(), "{}", page.as_str());
    }
}

#[test]
fn troubleshooting_quotes_real_messages() {
    let (source, page) = (source(), fs::read_to_string(Path::new(ROOT).join("docs/troubleshooting.md")).unwrap());
    let headings = page.lines().filter(|line| line.starts_with("### "));
    let messages: Vec<_> = headings.flat_map(|line| line.split('`').skip(1).step_by(2)).collect();
    let unknown: Vec<_> = messages.iter().filter(|message| !source.contains(*message)).collect();
    assert!(!messages.is_empty() && unknown.is_empty(), "{unknown:#?}");
}
