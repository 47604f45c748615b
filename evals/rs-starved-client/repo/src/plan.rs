#[derive(Clone, Copy)]
pub struct Plan {
    pub per_second: u64,
    pub burst: u64,
}

impl Plan {
    pub(crate) fn earned(self, millis: u64) -> u64 {
        millis.saturating_mul(self.per_second) / 1000
    }
}
