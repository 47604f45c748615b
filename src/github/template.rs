//! A description, laid out as the project's pull request template has it. The headings and the boxes are the
//! template's own, and no box is ever ticked: a run can vouch only for what its proof says.

use super::markdown::{commit_text, prose};
use super::visible;
use crate::types::text::pattern;

const MOST_LINES: usize = 60;
const LONGEST_LINE: usize = 400;
const HEADING: &str = r"^(#{1,6} +\S.*|\*\*[^*]+\*\*:?)$";
const BOX: &str = r"^([-*+]|\d+[.)]) +\[[ xX]?\] *(?<label>\S.*)$";

#[derive(Default)]
pub(crate) struct Template {
    sections: Vec<Section>,
}

#[derive(Default)]
struct Section {
    /// Empty for what comes before the first.
    heading: String,
    boxes: Vec<String>,
}

impl Template {
    pub fn parse(text: &str) -> Self {
        let without_front_matter = pattern(r"(?s)\A---\n.*?\n---\n").replace(text, "");
        let seen = visible::markdown(&without_front_matter);
        let without_code = pattern(r"(?ms)^```.*?^```").replace_all(&seen, "");
        let text = pattern(r"(?m)^(\w.*)\n(=+|-{3,}) *$").replace_all(&without_code, "## $1");
        let [heading, a_box] = [HEADING, BOX].map(pattern);
        let lines = text.lines().map(str::trim).filter(|line| line.len() <= LONGEST_LINE);
        let mut sections = vec![Section::default()];
        for line in lines.filter(|line| heading.is_match(line) || a_box.is_match(line)).take(MOST_LINES) {
            // Its examples must not close an issue or call on anyone.
            let line = commit_text(line);
            match (a_box.captures(&line), sections.last_mut()) {
                (Some(found), Some(section)) => section.boxes.push(found["label"].into()),
                _ => sections.push(Section { heading: line, boxes: Vec::new() }),
            }
        }
        Self { sections }
    }

    pub fn is_empty(&self) -> bool {
        self.sections.iter().all(|section| section.heading.is_empty() && section.boxes.is_empty())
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

    /// `text` is untrusted. What stands under none of the headings goes under the first.
    pub fn filled_with(&self, text: &str) -> String {
        let mut answers = vec![String::new(); self.sections.len()];
        let a_box = pattern(BOX);
        let labels: Vec<_> = self.sections.iter().flat_map(|section| &section.boxes).map(|label| gist(label)).collect();
        let ticked = pattern(r"^(\s*([-*+]|\d+[.)]) +)\[[xX]\]");
        let mut current = 0;
        for line in text.lines() {
            let label = a_box.captures(line.trim()).map(|found| gist(&found["label"]));
            if let Some(section) = self.section_of(line) {
                current = section;
            } else if label.is_none_or(|label| !labels.contains(&label)) {
                answers[current].extend([&*ticked.replace(line, "$1[ ]"), "\n"]);
            }
        }
        if let [opening, first, ..] = &mut answers[..]
            && first.trim().is_empty()
            && self.sections[1].boxes.is_empty()
        {
            std::mem::swap(opening, first);
        }
        let mut parts = Vec::new();
        for (Section { heading, boxes }, answer) in self.sections.iter().zip(answers) {
            let boxes: Vec<_> = boxes.iter().map(|label| format!("- [ ] {label}")).collect();
            parts.extend([heading.clone(), prose(answer.trim()), boxes.join("\n")]);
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

fn gist(line: &str) -> String {
    commit_text(line).chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
