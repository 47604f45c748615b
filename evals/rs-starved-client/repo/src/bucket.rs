use crate::Plan;

pub struct Bucket {
    plan: Plan,
    tokens: u64,
    updated: u64,
}

impl Bucket {
    pub fn full(plan: Plan, now: u64) -> Self {
        Self { plan, tokens: plan.burst, updated: now }
    }

    pub fn take(&mut self, now: u64) -> bool {
        self.tokens = self.tokens.saturating_add(self.plan.earned(now - self.updated)).min(self.plan.burst);
        self.updated = now;
        let admitted = self.tokens > 0;
        self.tokens -= u64::from(admitted);
        admitted
    }
}
