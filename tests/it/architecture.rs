//! The source keeps to the layers that `docs/architecture.md` gives.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use regex::Regex;

#[test]
fn a_module_uses_only_the_rows_above_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `")?.split('|').next());
    let layers: BTreeMap<&str, usize> =
        rows.enumerate().flat_map(|(row, names)| names.split('`').step_by(2).map(move |name| (name, row))).collect();
    let import = Regex::new(r"crate::(\{[^}]*\}|\w+)").unwrap();

    for file in ignore::Walk::new(root.join("src")).map(Result::unwrap) {
        let path = file.path().strip_prefix(root.join("src")).unwrap();
        if path.extension().is_none_or(|kind| kind != "rs") || ["lib.rs", "main.rs"].map(Path::new).contains(&path) {
            continue;
        }
        let module = path.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        let row = layers.get(module).unwrap_or_else(|| panic!("docs/architecture.md does not list `{module}`"));
        for found in import.captures_iter(&fs::read_to_string(file.path()).unwrap()) {
            for used in found[1].split(|c: char| !c.is_alphanumeric()).filter(|used| *used != module) {
                assert!(layers.get(used).is_none_or(|other| other < row), "{} uses `{used}`", path.display());
            }
        }
    }
}

#[test]
fn every_link_between_the_pages_leads_somewhere() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let link = Regex::new(r"\]\(([^):#]*\.(?:md|png|rs))?(?:#([^)]+))?\)").unwrap();
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches('#').trim().chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    let pages = [root.join("docs"), root.to_owned()].into_iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    let mut broken = Vec::new();
    for page in
        pages.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|kind| kind == "md"))
    {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target = found.get(1).map_or(page.clone(), |path| page.with_file_name(path.as_str()));
            let text = fs::read_to_string(&target).unwrap_or_default();
            let has = |name: &str| text.lines().any(|line| line.starts_with('#') && anchor(line) == name);
            let leads_somewhere = target.exists() && found.get(2).is_none_or(|name| has(name.as_str()));
            // A cycle of evolve runs these tests without the task suite.
            if !(leads_somewhere || found[0].contains("evals/")) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
