//! A description, laid out as the project's pull request template has it. The headings and the checklists are the
//! template's own, and no box is ever ticked: a run can vouch only for what its proof says.

use super::markdown::{commit_text, prose};
use super::visible;
use crate::types::text::pattern;

/// Of the template's headings and checklists.
const MOST_BYTES: usize = 8000;
const HEADING: &str = r"^(#{1,6} +\S.*|\*\*[^*]+\*\*:?)$";
const BOX: &str = r"^(\s*([-*+]|\d+[.)]) +)\\?\[[ xX]?\]";

#[derive(Default)]
pub(crate) struct Template {
    sections: Vec<Section>,
}

#[derive(Default)]
struct Section {
    /// Empty for what comes before the first.
    heading: String,
    checklist: Vec<String>,
}

impl Template {
    pub fn parse(text: &str) -> Self {
        let without_front_matter = pattern!(r"(?s)\A---\n.*?\n---\n").replace(text, "");
        let seen = visible::markdown(&without_front_matter.replace('\u{a0}', " "));
        let without_code = pattern!(r"(?ms)^ *```.*?^ *```").replace_all(&seen, "");
        let text = pattern!(r"(?m)^(\w.*)\n(=+|-{3,}) *$").replace_all(&without_code, "## $1");
        let [heading, a_box] = [HEADING, BOX].map(pattern);
        let mut sections = vec![Section::default()];
        for (line, is_in_a_checklist) in lines(&text[..text.floor_char_boundary(MOST_BYTES)]) {
            match sections.last_mut() {
                Some(section) if is_in_a_checklist => section.checklist.push(defused(&a_box.replace(line, "$1[ ]"))),
                _ if heading.is_match(line) => sections.push(Section { heading: defused(line), checklist: Vec::new() }),
                _ => {}
            }
        }
        Self { sections }
    }

    pub fn is_empty(&self) -> bool {
        self.sections.iter().all(|section| section.heading.is_empty() && section.checklist.is_empty())
    }

    /// Where `text` begins to follow this template.
    pub fn start_in(&self, text: &str) -> Option<usize> {
        let mut at = 0;
        for line in text.split_inclusive('\n') {
            if at > 0 && line.starts_with(['#', '*']) && self.section_of(line).is_some() {
                return Some(at);
            }
            at += line.len();
        }
        None
    }

    /// `text` is untrusted, and its own boxes are left out. What stands under none of the headings goes under the first.
    pub fn filled_with(&self, text: &str) -> String {
        let mut answers = vec![String::new(); self.sections.len()];
        let mut current = 0;
        for (line, is_in_a_checklist) in lines(text) {
            match self.section_of(line) {
                _ if is_in_a_checklist => {}
                Some(section) => current = section,
                None => answers[current].extend([line, "\n"]),
            }
        }
        if let [opening, first, ..] = &mut answers[..]
            && first.trim().is_empty()
            && self.sections[1].checklist.is_empty()
        {
            std::mem::swap(opening, first);
        }
        let mut parts = Vec::new();
        for (Section { heading, checklist }, answer) in self.sections.iter().zip(answers) {
            parts.extend([heading.clone(), prose(answer.trim()), checklist.join("\n")]);
        }
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n")
    }

    fn section_of(&self, line: &str) -> Option<usize> {
        let line = line.trim();
        let is_set_off = line.starts_with(['#', '*']) || line.ends_with([':', '?']);
        let wanted = if is_set_off { gist(line) } else { return None };
        self.sections.iter().position(|section| !wanted.is_empty() && gist(&section.heading) == wanted)
    }
}

/// Each with whether it is a box, or is indented below one.
fn lines(text: &str) -> Vec<(&str, bool)> {
    let a_box = pattern(BOX);
    let mut is_below_a_box = false;
    let mut lines = Vec::new();
    for line in text.lines().map(str::trim_end) {
        if !line.is_empty() {
            is_below_a_box = a_box.is_match(line) || (is_below_a_box && line.starts_with([' ', '\t']));
        }
        lines.push((line, is_below_a_box && !line.is_empty()));
    }
    lines
}

/// A template's examples must not close an issue or call on anyone. In code they do neither.
fn defused(line: &str) -> String {
    let parts =
        line.split('`').enumerate().map(|(index, part)| if index % 2 == 0 { commit_text(part) } else { part.into() });
    parts.collect::<Vec<_>>().join("`")
}

fn gist(line: &str) -> String {
    commit_text(line).chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
