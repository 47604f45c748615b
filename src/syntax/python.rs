//! Python. Ruff's parser decides; tree-sitter, which keeps its footing after an error, gives a second opinion.

use ruff_python_parser::{Mode, parse_unchecked};

use super::line_map::LineMap;
use super::problem::{Problem, locate};
use super::{grammar, limits, scanners};

/// The parser grows its own stack; this is for dropping the tree.
const LEVEL_BYTES: usize = 2 << 10;

pub(super) fn problems(text: &str) -> Option<Vec<Problem>> {
    limits::with_stack(limits::most_levels(text), LEVEL_BYTES, || {
        let parsed = parse_unchecked(text, if has_cells(text) { Mode::Ipython } else { Mode::Module }.into());
        locate(text, parsed.errors().iter().map(|error| (error.location.start().to_usize(), error.error.to_string())))
    })
}

/// As Jupytext, VS Code, Spyder, nbconvert and Databricks mark them. IPython runs such a file.
pub(super) fn has_cells(text: &str) -> bool {
    let is_mark = |line: &str| ["%%", "In[", "COMMAND --", "<codecell>"].iter().any(|mark| line.starts_with(mark));
    text.lines().filter_map(|line| line.strip_prefix('#')).any(|comment| is_mark(comment.trim_start()))
}

/// Whether an error that Ruff finds at an edit of a broken file is the edit's fault.
pub(super) fn confirms(before: &str, after: &str, lines: &LineMap, in_sound_text: bool) -> bool {
    let read = |text| scanners::python_can_read(text).then(|| grammar::problems(tree_sitter_python::LANGUAGE, text))?;
    let (Some(known), Some(found)) = (read(before), read(after)) else { return false };
    if found.is_empty() {
        // Tree-sitter also reads Python 2, which is what this file may be.
        return false;
    }
    let has_more = found.len() > known.len();
    in_sound_text || has_more && lines.without_known(found, &known).iter().any(|new| lines.is_at_edit(new.line))
}
