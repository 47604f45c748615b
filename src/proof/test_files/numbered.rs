//! Words with a number. One that the source spells out, such as `sha1`, is a name, and no position in a table.

use std::collections::{BTreeMap, BTreeSet};

use super::split::Change;
use crate::types::text::pattern;

/// In lower case and without a separator, since runners turn `case 4` into `case_4`.
pub(crate) fn numbered_words(text: &str) -> impl Iterator<Item = String> {
    let found = pattern!(r"([[:alpha:]]+)[ _#:]?([0-9]+)").captures_iter(text);
    found.map(|word| word[1].to_lowercase() + &word[2])
}

/// Those that the files and their paths have less often than before.
pub(super) fn dropped_by<'a>(changes: impl Iterator<Item = &'a Change<'a>>) -> BTreeSet<String> {
    let mut gains: BTreeMap<String, isize> = BTreeMap::new();
    for Change { path, old, new } in changes {
        for (text, gain) in [(old, -1), (new, 1)] {
            for word in text.iter().flat_map(|text| numbered_words(path).chain(numbered_words(text))) {
                *gains.entry(word).or_default() += gain;
            }
        }
    }
    gains.into_iter().filter(|(_, gain)| *gain < 0).map(|(word, _)| word).collect()
}
