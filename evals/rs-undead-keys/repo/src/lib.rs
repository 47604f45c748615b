mod compact;
mod segment;

use segment::Segment;

#[derive(Default)]
pub struct Store {
    /// Oldest first.
    sealed: Vec<Segment>,
    open: Segment,
}

impl Store {
    pub fn set(&mut self, key: &str, value: &str) {
        self.open.0.insert(key.into(), Some(value.into()));
    }

    pub fn delete(&mut self, key: &str) {
        self.open.0.insert(key.into(), None);
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.newest_first().find_map(|segment| segment.0.get(key))?.as_deref()
    }

    pub fn flush(&mut self) {
        if !self.open.0.is_empty() {
            self.sealed.push(std::mem::take(&mut self.open));
        }
    }

    pub fn maintain(&mut self) {
        compact::step(&mut self.sealed);
    }

    pub fn segments(&self) -> usize {
        self.sealed.len()
    }

    pub fn records(&self) -> usize {
        self.newest_first().map(|segment| segment.0.len()).sum()
    }

    fn newest_first(&self) -> impl Iterator<Item = &Segment> {
        self.sealed.iter().chain([&self.open]).rev()
    }
}
