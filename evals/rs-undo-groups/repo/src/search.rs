use crate::Editor;

impl Editor {
    pub fn replace_all(&mut self, old: &str, new: &str) {
        let found: Vec<usize> = self.text.match_indices(old).map(|(at, _)| at).collect();
        for at in found.into_iter().rev() {
            self.splice(at..at + old.len(), new);
        }
    }
}
