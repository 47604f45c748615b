pub struct Budget {
    limit: usize,
    used: usize,
}

impl Budget {
    pub fn new(limit: usize) -> Self {
        Self { limit, used: 0 }
    }

    pub fn could_ever_hold(&self, bytes: usize) -> bool {
        bytes <= self.limit
    }

    pub fn exceeded(&self) -> bool {
        self.used > self.limit
    }

    pub fn spend(&mut self, bytes: usize) {
        self.used += bytes;
    }

    pub fn refund(&mut self, bytes: usize) {
        self.used -= bytes;
    }
}
