//! What is known of the commands that a check comes down to.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::ecosystem::tree::{TreeFiles, folder_of, joined};
use crate::shell::{Command, Word};
use crate::types::text::is_listed;

/// They have no hook that makes them report.
const OTHER_RUNNERS: &str = "prove bats rspec playwright cypress phpunit behave cucumber ctest ava tap jasmine karma";

#[derive(Debug, Clone)]
pub(crate) struct Step {
    /// Without its wrappers.
    pub command: Command,
    /// The words of those, such as `uv run`.
    pub wrappers: Vec<String>,
    /// Where it runs, from the root.
    pub folder: String,
    /// The script, makefile or manifest that holds it, or empty for a line inside a line, as after `sh -c`. `None` if
    /// it stands in the check's own line, where its spans are valid.
    pub file: Option<String>,
    /// The text that it was read from: a line, a recipe's line or a whole script.
    pub script: Arc<str>,
    /// Whether the commands of its script come next in the list.
    pub is_followed: bool,
}

/// Filters such as `| tee log` in a script, behind which a command can fail unseen.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HiddenFailure {
    /// Empty for a line inside the check's own line.
    pub file: String,
    pub filters: String,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Steps {
    pub list: Vec<Step>,
    /// Whether every script on the way was understood.
    pub is_certain: bool,
    /// Whether a failure may end a loop before its last turn.
    pub leaves_a_loop: bool,
    /// Whether a script may go on after a step has failed, as with `lint || failed=1`.
    pub outlives_failures: bool,
    /// The makefiles that are read. One need not exist: a new `GNUmakefile` would win over a `Makefile`.
    pub makefiles: BTreeSet<String>,
    /// The names of the package scripts that are run. One need not exist, as `pretest` may not.
    pub package_scripts: BTreeSet<String>,
    pub hidden_failures: BTreeSet<HiddenFailure>,
}

impl Steps {
    /// Whether it checks what is uncommitted, as a hook does, and so would check nothing once that is committed.
    pub fn reads_the_index(&self) -> bool {
        self.list.iter().any(|step| {
            let has = |words: &str| step.command.texts().iter().any(|word| is_listed(words, word));
            has("--staged lint-staged")
                || (has("diff diff-index") && (has("--cached") || (has("HEAD") && has("--check --name-only"))))
                || (has("pre-commit pre_commit") && has("run") && !has("--all-files -a --from-ref --files"))
        })
    }

    /// Whether it comes down to a package script that only prints.
    pub fn is_a_placeholder(&self) -> bool {
        let only_prints = |step: &Step| {
            step.file.as_deref().is_some_and(|file| file.ends_with("package.json"))
                && matches!(step.command.program(), "echo" | "exit" | "true")
        };
        self.list.iter().any(only_prints) && self.list.iter().all(|step| step.is_followed || only_prints(step))
    }
}

impl Step {
    pub fn starts_other_runner(&self) -> bool {
        let words = self.command.texts();
        let name = match words[..] {
            ["yarn" | "pnpm", name, ..] | ["python" | "python3", "-m", name, ..] => name,
            _ => self.command.program(),
        };
        is_listed(OTHER_RUNNERS, name) && !words.contains(&"install")
    }

    /// The path from the root that a word of this step names. A variable at its start most often stands for the
    /// script's own folder or the root, as in `$here/check.sh`.
    pub fn path_of(&self, word: &Word, files: TreeFiles<'_>) -> Option<String> {
        if word.text.starts_with('/') {
            // It may lead into the user's checkout.
            let mut endings = word.text.match_indices('/').map(|(at, _)| &word.text[at + 1..]);
            return endings.find(|path| files.has(path)).map(String::from);
        }
        if !word.expands {
            return Some(joined(&self.folder, &word.text));
        }
        let rest = word.text.rsplit([')', '}']).next()?.split_once('/')?.1;
        let folders = [folder_of(self.file.as_deref().unwrap_or_default()), &self.folder, ""];
        folders.into_iter().map(|folder| joined(folder, rest)).find(|path| files.has(path))
    }
}
