mod edit;
mod history;
mod search;

use edit::Edit;
use history::History;

#[derive(Default)]
pub struct Editor {
    text: String,
    history: History,
}

impl Editor {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn splice(&mut self, range: std::ops::Range<usize>, new: &str) {
        let edit = Edit { at: range.start, old: self.text[range].to_owned(), new: new.to_owned() };
        edit.apply(&mut self.text);
        self.history.record(edit);
    }

    /// Whether there was anything to undo.
    pub fn undo(&mut self) -> bool {
        self.history.undo(&mut self.text)
    }
}
