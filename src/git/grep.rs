//! Looks for text in a tree.

use std::collections::BTreeSet;

use super::Store;
use super::program::output_of;
use crate::types::{Result, TreeId};

impl Store {
    /// Whether one file in `tree` has every line of `text`.
    pub fn holds(&self, tree: &TreeId, text: &str) -> Result<bool> {
        let lines: String =
            text.lines().map(str::trim).filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect();
        let args = ["grep", "--quiet", "--fixed-strings", "--all-match", "--no-recurse-submodules", "-f", "-", tree];
        Ok(self.git.process(&args).input(lines).run(&self.git.cancel)?.succeeded())
    }

    /// Whether a file in `tree`, other than those `left_out`, has `word` as a whole.
    pub fn has_word(&self, tree: &TreeId, word: &str, left_out: &[&str]) -> Result<bool> {
        let search = ["grep", "--quiet", "-F", "-w", "--no-recurse-submodules", "-e", word, tree, "--"];
        let left_out: Vec<_> = left_out.iter().map(|path| format!(":(exclude,literal){path}")).collect();
        let args: Vec<_> = search.into_iter().chain(left_out.iter().map(String::as_str)).collect();
        Ok(self.git.attempt(&args)?.code() != Some(1))
    }

    /// Each file in `tree` that has one of `words` as a whole, with that word.
    pub fn words_in(&self, tree: &TreeId, words: &[&str]) -> Result<BTreeSet<(String, String)>> {
        let args = [
            "grep",
            "-I",
            "-F",
            "-w",
            "-o",
            "-z",
            "--no-line-number",
            "--no-column",
            "--no-color",
            "--no-recurse-submodules",
            "-f",
            "-",
            tree,
        ];
        let found = self.git.process(&args).input(words.join("\n")).run(&self.git.cancel)?;
        let found = if found.code() == Some(1) { Vec::new() } else { output_of(&args, found)? };
        let pair = |line: &str| {
            let (path, word) = line.split_once(':')?.1.split_once('\0')?;
            Some((path.into(), word.into()))
        };
        Ok(String::from_utf8_lossy(&found).lines().filter_map(pair).collect())
    }

    /// Whether a line of a Python, script or JSON file in `tree`, other than `path`, matches an extended regular expression.
    pub fn matches_elsewhere(&self, tree: &TreeId, expression: &str, path: &str) -> Result<bool> {
        let own = format!(":(exclude,literal){path}");
        let search = ["grep", "--quiet", "-E", "--no-recurse-submodules", "-e", expression, tree, "--"];
        let files = ["*.py", "*js", "*ts", "*.[jt]sx", "*.json", &own];
        Ok(self.git.attempt(&[&search[..], &files].concat())?.code() != Some(1))
    }
}
