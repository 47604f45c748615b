use std::collections::VecDeque;

use crate::budget::Budget;

pub struct Shelf {
    /// The least recently used comes first.
    entries: VecDeque<(String, Vec<u8>)>,
    budget: Budget,
}

impl Shelf {
    pub fn new(bytes: usize) -> Self {
        Self { entries: VecDeque::new(), budget: Budget::new(bytes) }
    }

    pub fn take(&mut self, name: &str) -> Option<Vec<u8>> {
        let at = self.entries.iter().position(|entry| entry.0 == name)?;
        self.entries.remove(at).map(|entry| entry.1)
    }

    pub fn get(&mut self, name: &str) -> Option<Vec<u8>> {
        let data = self.take(name)?;
        self.entries.push_back((name.to_owned(), data.clone()));
        Some(data)
    }

    pub fn put(&mut self, name: &str, data: Vec<u8>) {
        self.take(name);
        if !self.budget.could_ever_hold(data.len()) {
            return;
        }
        self.budget.spend(data.len());
        self.entries.push_back((name.to_owned(), data));
        while self.budget.exceeded() {
            let Some((_, oldest)) = self.entries.pop_front() else { break };
            self.budget.refund(oldest.len());
        }
    }
}
