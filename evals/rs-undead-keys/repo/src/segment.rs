use std::collections::BTreeMap;

/// `None` records a deletion.
#[derive(Default)]
pub struct Segment(pub BTreeMap<String, Option<String>>);

impl Segment {
    pub fn absorb(&mut self, newer: Segment) {
        self.0.extend(newer.0);
        self.0.retain(|_, value| value.is_some());
    }
}
