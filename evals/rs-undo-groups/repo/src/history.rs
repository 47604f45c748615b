use crate::edit::Edit;

#[derive(Default)]
pub struct History {
    done: Vec<Edit>,
}

impl History {
    pub fn record(&mut self, edit: Edit) {
        self.done.push(edit);
    }

    pub fn undo(&mut self, text: &mut String) -> bool {
        let Some(edit) = self.done.pop() else { return false };
        edit.revert(text);
        true
    }
}
