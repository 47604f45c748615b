use globset::GlobBuilder;
use serde::{Deserialize, Serialize};

use super::text::from_saved;
use super::{Hole, lessons};

/// What the command that starts a run lays down for it. No flag sets or lifts any of it.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Restrictions {
    pub bounds: Option<Bounds>,
    /// A folder at the top of the repository that no checkout gets, nor the history that would show it.
    pub withheld: Option<String>,
    /// Whether every test that fails on the base may stay red.
    pub excuses_old_failures: bool,
    /// The commit's subject. With one, none of the model's words is published.
    pub subject: Option<String>,
    /// Why the commit gets no branch yet, in a sentence.
    pub hold: Option<String>,
    /// What no proof of this run can settle.
    pub holes: Vec<Hole>,
    /// Whether whoever asked gets a comment in the model's words.
    pub posts_a_reply: bool,
}

/// What a run may not change. Each list holds globs from the root.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Bounds {
    pub closed: Vec<String>,
    /// A file here may be created or gain lines, but keeps those that it had when the run started.
    pub kept: Vec<String>,
    /// If there are any, all else is closed.
    pub only: Vec<String>,
    /// Completes "PATH cannot be changed: …".
    pub why: String,
    /// Whether what is added must be a short list with no repeats.
    pub is_for_lessons: bool,
    /// The lessons that may not be added.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub turned_down: Vec<String>,
    /// One that the file with the lessons must have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub required_line: Option<String>,
}

impl Bounds {
    /// Why the file may not go from what it was when the run started to `after`.
    pub fn objection(&self, path: &str, start: Option<&[u8]>, after: Option<&[u8]>) -> Option<String> {
        let is_in = |globs: &[String], any_case| {
            globs.iter().any(|glob| {
                let built = GlobBuilder::new(glob).literal_separator(true).case_insensitive(any_case).build();
                built.is_ok_and(|glob| glob.compile_matcher().is_match(path))
            })
        };
        let [old, new] = [start, after].map(|side| String::from_utf8_lossy(side.unwrap_or_default()));
        let mut new_lines = new.lines();
        let loses_lines =
            (start.is_some() && after.is_none()) || !old.lines().all(|line| new_lines.any(|other| other == line));
        if is_in(&self.closed, true)
            || (loses_lines && is_in(&self.kept, true))
            || !(self.only.is_empty() || is_in(&self.only, false))
        {
            return Some(format!("{path} cannot be changed: {}", self.why));
        }
        if !self.is_for_lessons {
            return None;
        }
        let [old, new] = [start, after].map(|side| from_saved(side.unwrap_or_default()));
        let missing = self.required_line.as_ref().filter(|line| !new.lines().any(|other| other.trim() == *line));
        let complaint =
            missing.map(|line| format!("{path} must have the line `{line}`, or those instructions are lost."));
        complaint.or_else(|| lessons::fault_in(&old, &new, &self.turned_down))
    }
}
