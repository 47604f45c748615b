//! The runs behind reflections, whose recorded replies can be played to the parent and the child. That costs no tokens.

use std::path::PathBuf;

use super::builds::Builds;
use crate::eval::Task;
use crate::journal::{Runs, State};
use crate::reflection::Reflection;
use crate::types::Result;

const MOST_REPLAYS: usize = 3;

pub(super) struct Replay {
    pub task: Task,
    pub steps: u32,
    pub recording: PathBuf,
}

impl Replay {
    /// By the id of each reflection whose journal is at hand. `None` for a run that cannot be replayed.
    pub fn of(reflections: &[Reflection], runs: &Runs, builds: &Builds<'_>) -> Result<Vec<(String, Option<Self>)>> {
        let known = runs.ids();
        let mut all = Vec::new();
        for reflection in reflections.iter().filter(|it| known.contains(&it.about.run)).take(MOST_REPLAYS) {
            let Ok(state) = runs.read(&reflection.about.run).and_then(|entries| State::of(&entries)) else { continue };
            let start = &state.start;
            let id = &reflection.id;
            let task = start.rules.test.clone().map(|test| {
                let setup = start.rules.setup.clone();
                Task::at_commit(id.clone(), state.task(), test, setup, &start.repository, &start.base)
            });
            let steps = state.spent.steps;
            // Staging fails where the repository or the commit is gone.
            let can_be_replayed = |task: &Task| {
                steps > 0 && start.start_tree == start.base_tree && task.stage(&builds.session.cancel).is_ok()
            };
            let Some(task) = task.filter(can_be_replayed) else {
                all.push((id.clone(), None));
                continue;
            };
            let recording = builds.keep_recording(id, &runs.0.join(&start.run).join("journal.jsonl"))?;
            all.push((id.clone(), Some(Self { task, steps, recording })));
        }
        Ok(all)
    }
}
