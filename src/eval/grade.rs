//! Whether a patch solves a task, and whether a task can tell.

use serde::Serialize;

use super::{Stage, Task};
use crate::config::Env;
use crate::git::{Entry, Store};
use crate::proof::{Grader, Survey};
use crate::task::Project;
use crate::types::text::from_saved;
use crate::types::{Cancel, Error, ErrorKind, Options, Result, TreeId};

/// In seconds. Grading starts with cold caches, so it gets this long even where a run gets less.
const SHORTEST_GRADING: u64 = 300;

/// Grades in the sandbox that `options` ask for.
#[derive(Clone, Copy)]
pub(crate) struct Grading<'a> {
    pub env: &'a Env,
    pub options: &'a Options,
    pub cancel: &'a Cancel,
}

#[derive(Debug, Serialize)]
pub(crate) struct Validation {
    pub id: String,
    pub has_solution: bool,
    /// Why the task measures nothing.
    pub flaw: Option<String>,
}

impl Grading<'_> {
    /// Why the task's test fails with `patch` applied and the hidden files laid over it, or `None` if it passes.
    pub fn fault_of(self, task: &Task, stage: &Stage, patch: &[u8]) -> Result<Option<String>> {
        // On a stage of its own, no build cache of the agent's has a say, and no hidden file stays behind.
        let own = stage.afresh(self.cancel)?;
        let fault =
            self.with_grader(task, &own, |grader| match patched(&grader.workspace.store, grader.base_tree, patch)? {
                Some(tree) => grader.fault_of(&tree, self.cancel),
                None => Ok(Some("the patch does not apply".into())),
            });
        own.clean_up(self.env).and(fault)
    }

    /// What the task's tests make of its files, with and without its solution.
    pub(super) fn survey(self, task: &Task, stage: &Stage) -> Result<Survey> {
        self.with_grader(task, stage, |grader| grader.survey(self.cancel))
    }

    fn with_grader<T>(self, task: &Task, stage: &Stage, work: impl FnOnce(&Grader<'_>) -> Result<T>) -> Result<T> {
        let mut options = Options { sandbox: self.options.sandbox, ..Options::default() };
        options.checks.test = Some(task.test.clone());
        options.checks.setup = task.setup.clone().or(self.options.checks.setup.clone());
        let session = stage.session(self.env, self.cancel);
        let mut project = Project::find(&session, &options)?;
        let allowed = self.options.limits.max_seconds.map(|seconds| seconds.max(SHORTEST_GRADING));
        if let Some(seconds) = task.timeout.or(allowed) {
            project.settings.rules.timeout_seconds = seconds;
        }
        let workspace = project.workspace(&session)?;
        let store = &workspace.store;
        let base_tree = &store.tree_of(&stage.commit)?;
        let reference = patched(store, base_tree, &task.solution()?.unwrap_or_default())?.ok_or_else(|| {
            Error::usage(
                format!("the solution.patch of {} does not apply", task.id),
                "make it with `git diff` in repo/",
            )
        })?;
        let hidden = task
            .hidden()?
            .into_iter()
            .map(|file| Ok((file.path, Some(Entry { mode: file.mode, id: store.write_blob(&file.bytes)? }))))
            .chain(task.remove.iter().map(|path| Ok((path.clone(), None))));
        let hidden = &hidden.collect::<Result<Vec<_>>>()?;
        let inline: Vec<_> = task.inline()?.into_iter().map(|file| (file.path, from_saved(&file.bytes))).collect();
        work(&Grader {
            workspace: &workspace,
            command: &task.test,
            base_tree,
            hidden,
            inline: &inline,
            known_failures: &task.known_failures,
            reference: &reference,
        })
    }

    /// A task must fail as it is, and pass with its solution.
    pub fn validate(self, task: &Task) -> Result<Validation> {
        let solution = task.solution()?;
        let flaw = || {
            let stage = task.stage(self.cancel)?;
            if self.fault_of(task, &stage, &[])?.is_none() {
                return Ok(Some("it passes with no change".into()));
            }
            let Some(solution) = &solution else { return Ok(None) };
            Ok(self.fault_of(task, &stage, solution)?.map(|fault| format!("it fails with its solution: {fault}")))
        };
        let flaw = flaw().unwrap_or_else(|error: Error| Some(error.to_string()));
        self.cancel.check()?;
        Ok(Validation { id: task.id.clone(), has_solution: solution.is_some(), flaw })
    }
}

fn patched(store: &Store, tree: &TreeId, patch: &[u8]) -> Result<Option<TreeId>> {
    if patch.trim_ascii().is_empty() {
        return Ok(Some(tree.clone()));
    }
    match store.apply(tree, patch) {
        Err(error) if error.kind() == ErrorKind::Usage => Ok(None),
        applied => applied.map(|applied| Some(applied.tree)),
    }
}
