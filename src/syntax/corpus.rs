//! Counts false alarms over a folder of code that is known to be sound. `docs/edits.md` has the command.

use std::collections::BTreeMap;

use super::{Language, Validity, check};

#[test]
#[ignore = "needs a folder of source code in SYNTAX_CORPUS"]
fn corpus() {
    let root = std::env::var_os("SYNTAX_CORPUS").expect("set SYNTAX_CORPUS to a folder of source code");
    let mut counts = BTreeMap::<String, [usize; 4]>::new();
    for entry in ignore::WalkBuilder::new(&root).standard_filters(false).build().map(Result::unwrap) {
        let Ok(text) = std::fs::read_to_string(entry.path()) else { continue };
        let path = entry.path().strip_prefix(&root).unwrap().to_string_lossy();
        let language = match Language::of(&path, None, &text) {
            None => continue,
            Some(Language::Script(kind)) => if kind.is_typescript() { "TypeScript" } else { "JavaScript" }.into(),
            Some(language) => format!("{language:?}"),
        };
        let validity = check(&path, None, &text);
        let column = match validity {
            Validity::Valid => 0,
            Validity::Unchecked => 1,
            Validity::Warning(_) => 2,
            Validity::Invalid(_) => 3,
        };
        counts.entry(language).or_default()[column] += 1;
        if validity != Validity::Valid {
            println!("{path}: {validity:?}");
        }
    }
    assert!(!counts.is_empty(), "SYNTAX_CORPUS holds no file in a known language");
    println!("| Language | Files | Unchecked | Warned | Refused |");
    for (language, row @ [_, unchecked, warned, refused]) in counts {
        println!("| {language} | {} | {unchecked} | {warned} | {refused} |", row.iter().sum::<usize>());
    }
}
