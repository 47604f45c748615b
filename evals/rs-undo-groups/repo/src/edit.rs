pub struct Edit {
    pub at: usize,
    pub old: String,
    pub new: String,
}

impl Edit {
    pub fn apply(&self, text: &mut String) {
        text.replace_range(self.at..self.at + self.old.len(), &self.new);
    }

    pub fn revert(&self, text: &mut String) {
        text.replace_range(self.at..self.at + self.new.len(), &self.old);
    }
}
