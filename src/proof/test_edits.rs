//! What the diff alone shows of edits to existing tests, for a machine that may run nothing.

use std::collections::HashSet;

use super::candidate::Candidate;
use super::test_files::DeclaredTest;
use crate::config::Rules;
use crate::ecosystem::sources::keeps_every_token;
use crate::git::Store;
use crate::types::text::{changed_lines, from_saved, pattern};
use crate::types::{Result, TreeId};

const SKIPS: &str =
    r"(?i)\b(skip\w*|xfail|expectedFailure|disabled|ignore\w*|deselect|xit|xdescribe)\b|\.(only|todo)\b";
/// To take one away makes a test stricter.
const SKIP_MARK: &str =
    r"(?i)^(@|#\[).*\b(skip|xfail|expectedFailure|disabled|ignore)|^(\w+\.)*(skip\w*|xfail|xit|xdescribe)\(";
/// Comments and imports.
const ASSERTS_NOTHING: &str = r"^(#($|[^\[!])|//|/\*|\*|(import|from|use|package) )";

/// The files in which `tree` takes something from the tests of `earlier`, skips one, or reaches into their framework.
pub(crate) fn visible_test_edits(store: &Store, rules: &Rules, earlier: &TreeId, tree: &TreeId) -> Result<Vec<String>> {
    let (mixed, difference) = Candidate::new(store, rules, earlier, tree)?.compare_with(earlier)?;
    let mut edited = difference.reaches;
    let mut files = Vec::new();
    for restored in [&mixed.variants.overlay, &mixed.variants.check_overlay].into_iter().flatten() {
        for change in store.changes(restored, tree)? {
            let text = |side: &TreeId| Ok(from_saved(&store.read(side, &change.path)?.unwrap_or_default()));
            let texts: Result<_> = text(restored).and_then(|old| Ok([old, text(tree)?]));
            files.push((change.path.clone(), texts?));
        }
    }
    let asserts_nothing = pattern(ASSERTS_NOTHING);
    let lines_of = |text| str::lines(text).map(str::trim).filter(|line| !asserts_nothing.is_match(line)).collect();
    let files: Vec<(&String, Vec<&str>, Vec<&str>)> =
        files.iter().map(|(path, [old, new])| (path, lines_of(old), lines_of(new))).collect();
    let hunks: Vec<_> = files
        .iter()
        .flat_map(|(path, old, new)| {
            changed_lines(old, new).into_iter().map(|(removed, added)| (*path, &old[removed], &new[added]))
        })
        .collect();
    let all_added: HashSet<_> = hunks.iter().flat_map(|(_, _, added)| *added).collect();
    let [skips, skip_mark] = [SKIPS, SKIP_MARK].map(pattern);
    for (path, removed, added) in hunks {
        let gone: Vec<_> =
            removed.iter().copied().filter(|line| !all_added.contains(line) && !skip_mark.is_match(line)).collect();
        let added = added.join("\n");
        let is_a_new_test = |test: &DeclaredTest| test.path == *path && added.contains(&test.name);
        let is_newly_skipped = skips.find_iter(&added).count() > skips.find_iter(&removed.join("\n")).count()
            && !difference.new_tests.iter().any(is_a_new_test);
        if (is_newly_skipped || !keeps_every_token(&gone.join("\n"), &added)) && !edited.contains(path) {
            edited.push(path.clone());
        }
    }
    Ok(edited)
}
