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
