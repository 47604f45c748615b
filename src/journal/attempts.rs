//! The attempts that a run has put aside.

use super::State;

#[derive(Debug, Clone)]
pub(crate) struct Attempt {
    /// The run as it stood at the attempt's end.
    pub state: State,
    pub lesson: String,
    pub may_commit: bool,
}

impl State {
    /// The number of the attempt under way, from 1.
    pub fn attempt(&self) -> u32 {
        self.attempts.len() as u32 + 1
    }

    pub(super) fn give_up(&mut self, lesson: String, may_commit: bool) {
        let state = self.go_on_from(Self::new(self.start.clone()));
        self.attempts.push(Attempt { state, lesson, may_commit });
    }

    pub(super) fn choose(&mut self, number: usize) {
        if let Some(attempt) = number.checked_sub(1).and_then(|index| self.attempts.get(index)) {
            self.go_on_from(attempt.state.clone());
        }
        self.is_settled = true;
    }

    /// Takes the work of `other`, and keeps what belongs to the whole run. Returns the work that was left.
    fn go_on_from(&mut self, other: Self) -> Self {
        let next = Self {
            options: self.options.clone(),
            is_resumed: self.is_resumed,
            steps: self.steps,
            asides: self.asides,
            usage: self.usage,
            known_cost: self.known_cost,
            worked: self.worked,
            models: self.models.clone(),
            former_branches: self.former_branches.clone(),
            attempts: std::mem::take(&mut self.attempts),
            ..other
        };
        std::mem::replace(self, next)
    }
}
