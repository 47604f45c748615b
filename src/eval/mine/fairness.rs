//! Whether a task's text says too little for its hidden tests, or too much.

use std::collections::BTreeSet;

use crate::ecosystem::is_source;
use crate::git::Store;
use crate::proof::has_name;
use crate::types::text::{count, list, pattern};
use crate::types::{Result, TreeId};

const FEWEST_WORDS: usize = 8;
/// A shorter line of code may stand in a report by chance.
const TELLING_LINE: usize = 25;
const MOST_NAMES_SOUGHT: usize = 60;

/// A change, divided into its code and its tests.
pub(super) struct Sides<'a> {
    pub store: &'a Store,
    pub before: &'a TreeId,
    pub with_code: &'a TreeId,
    pub after: &'a TreeId,
}

impl Sides<'_> {
    pub fn flags(&self, text: &str) -> Result<Vec<String>> {
        let mut flags = Vec::new();
        let words = pattern!(r"https?://\S+").replace_all(text, "");
        // A character of Chinese or Japanese says about half as much as a word.
        let words = pattern!(r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|\p{L}[\w']*").find_iter(&words).count();
        if words < FEWEST_WORDS {
            flags.push(format!("its text has only {}", count(words, "word")));
        }
        let code = self.added_lines(self.before, self.with_code)?;
        let unsaid = self.unsaid_names(&code, text)?;
        if !unsaid.is_empty() {
            flags.push(format!("its tests use new names that its text does not give: {}", list(&unsaid, 5)));
        }
        let is_code = |line: &&String| line.len() >= TELLING_LINE && !line.starts_with(['#', '/', '*']);
        if code.iter().filter(is_code).any(|line| line.contains(['(', '=']) && text.contains(line.as_str())) {
            flags.push("its text quotes the solution".into());
        }
        Ok(flags)
    }

    /// Those that the solution brings into the project and its tests rely on.
    fn unsaid_names(&self, code: &[String], text: &str) -> Result<Vec<String>> {
        let name = pattern!(r"[A-Za-z_]\w{2,}");
        let names = |lines: &[String]| -> BTreeSet<String> {
            let lines = lines.iter().filter(|line| !["# ", "//", "/*", "* "].iter().any(|mark| line.starts_with(mark)));
            lines.flat_map(|line| name.find_iter(line)).map(|found| found.as_str().into()).collect()
        };
        let in_tests = names(&self.added_lines(self.with_code, self.after)?);
        let mut shared: Vec<_> =
            names(code).intersection(&in_tests).filter(|it| !has_name(text, it)).cloned().collect();
        // A long name is the likeliest to be new.
        shared.sort_by_key(|name| std::cmp::Reverse(name.len()));
        let mut unsaid = Vec::new();
        for name in shared.into_iter().take(MOST_NAMES_SOUGHT) {
            if !self.store.has_word(self.before, &name, &[])? {
                unsaid.push(name);
            }
        }
        Ok(unsaid)
    }

    /// In source files and manifests.
    fn added_lines(&self, from: &TreeId, to: &TreeId) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        let mut counts = false;
        for line in String::from_utf8_lossy(&self.store.patch(from, to)?).lines() {
            if let Some(path) = line.strip_prefix("+++ ") {
                counts = is_source(path.trim()) || path.ends_with(".toml") || path.ends_with("package.json");
            } else if counts && let Some(added) = line.strip_prefix('+') {
                lines.push(added.trim().into());
            }
        }
        Ok(lines)
    }
}
