mod bucket;
mod plan;

use std::collections::{HashMap, HashSet};

use bucket::Bucket;
pub use plan::Plan;

pub struct Gate {
    plan: Plan,
    blocked: HashSet<String>,
    buckets: HashMap<String, Bucket>,
}

impl Gate {
    pub fn new(plan: Plan) -> Self {
        Self { plan, blocked: HashSet::new(), buckets: HashMap::new() }
    }

    pub fn block(&mut self, client: &str) {
        self.blocked.insert(client.to_owned());
    }

    /// `now` is in milliseconds, and never goes back.
    pub fn admit(&mut self, client: &str, now: u64) -> bool {
        if self.blocked.contains(client) {
            return false;
        }
        self.buckets.entry(client.to_owned()).or_insert_with(|| Bucket::full(self.plan, now)).take(now)
    }
}
