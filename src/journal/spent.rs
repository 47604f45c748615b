//! What a run has spent.

use std::time::Duration;

use super::record::Record;
use crate::types::Usage;

/// Over all attempts.
#[derive(Debug, Clone, Default)]
pub(crate) struct Spent {
    pub steps: u32,
    /// The replies in `delegate` calls and in the cross-check.
    pub(super) asides: u32,
    pub usage: Usage,
    /// The cost of the replies whose price is known.
    pub known_cost: f64,
    /// Whether a reply since the run was last started had none.
    pub(super) lacks_a_price: bool,
    /// The time that earlier processes worked.
    pub time: Duration,
    /// Each model that answered.
    pub models: Vec<String>,
}

impl Spent {
    /// Every reply so far that a recording must give again.
    pub fn replies(&self) -> u32 {
        self.steps + self.asides
    }

    pub(super) fn apply(&mut self, record: &Record) {
        if let Some(usage) = record.usage() {
            self.usage.add(usage);
            self.known_cost += usage.cost_usd.unwrap_or(0.0);
        }
        match record.without_nesting() {
            Record::Reply(reply) | Record::Aside(reply) => {
                self.lacks_a_price |= reply.has_unknown_cost();
                if matches!(record, Record::Reply(_)) {
                    self.steps += 1;
                } else {
                    self.asides += 1;
                }
                if !self.models.contains(&reply.model) {
                    self.models.push(reply.model.clone());
                }
            }
            Record::Resumed { .. } => self.lacks_a_price = false,
            _ => {}
        }
    }
}
