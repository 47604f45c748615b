//! Looks for text in a tree.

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

    /// The files in `tree` that have one of `words` as a whole.
    pub fn files_with_a_word(&self, tree: &TreeId, words: &[&str]) -> Result<Vec<String>> {
        let args = ["grep", "-l", "-z", "-I", "-F", "-w", "--no-color", "--no-recurse-submodules", "-f", "-", tree];
        let found = self.git.process(&args).input(words.join("\n")).run(&self.git.cancel)?;
        let names = if found.code() == Some(1) { Vec::new() } else { output_of(&args, found)? };
        Ok(String::from_utf8_lossy(&names)
            .split('\0')
            .filter_map(|name| Some(name.split_once(':')?.1.into()))
            .collect())
    }

    /// Whether a line of a Python, script or JSON file in `tree`, other than `path`, matches an extended regular expression.
    pub fn matches_elsewhere(&self, tree: &TreeId, expression: &str, path: &str) -> Result<bool> {
        let own = format!(":(exclude,literal){path}");
        let search = ["grep", "--quiet", "-E", "--no-recurse-submodules", "-e", expression, tree, "--"];
        let files = ["*.py", "*js", "*ts", "*.[jt]sx", "*.json", &own];
        Ok(self.git.attempt(&[&search[..], &files].concat())?.code() != Some(1))
    }
}
