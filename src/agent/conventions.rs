//! What the model is told of how this project words its commits and pull requests.

use crate::git::{Guide, Store};
use crate::journal::State;
use crate::prompts::{self, fill};
use crate::types::Result;
use crate::types::text::{fenced, headline, pattern};

const SUBJECTS: usize = 6;
/// Fewer show no style.
const FEWEST_SUBJECTS: usize = 3;
const GUIDE_BYTES: usize = 2500;
const TEMPLATE_BYTES: usize = 3000;

/// Paragraphs for the first message.
pub(super) fn of(state: &State, store: &Store) -> Result<Vec<String>> {
    let start = &state.start;
    let mut paragraphs = Vec::new();
    // None of the model's words is published then.
    if state.is_cross_check || state.restrictions.subject.is_some() {
        return Ok(paragraphs);
    }
    if let Some(Guide { path, text }) = store.contributing_guide(&start.base_tree)?
        && let text = telling_parts(&text)
        && !text.is_empty()
    {
        paragraphs.push(fill(prompts::CONTRIBUTING, &[("path", &path), ("text", &fenced("", &text))]));
    }
    let subjects = store.repo.recent_subjects(&start.base, SUBJECTS)?;
    if subjects.len() >= FEWEST_SUBJECTS && state.restrictions.withheld.is_none() {
        // The forge adds that number when it merges, and a model would make one up.
        let number = pattern!(r" \(#\d+\)$");
        let mut lines: Vec<_> =
            subjects.iter().map(|subject| format!("- {}", headline(&number.replace(subject, ""), 100))).collect();
        lines.dedup();
        paragraphs.push(fill(prompts::SUBJECTS, &[("subjects", &lines.join("\n"))]));
    }
    let publishing = &state.options.publishing;
    if !publishing.is_for_a_pull() {
        return Ok(paragraphs);
    }
    if start.follow_up.is_some() {
        paragraphs.push(fill(prompts::DESCRIBE_AGAIN, &[]));
    } else if publishing.body.is_none() {
        paragraphs.push(fill(prompts::DESCRIBE_PULL, &[]));
        if let Some(Guide { text, .. }) = store.pull_template(&start.base_tree)? {
            let template = fenced("", &text[..text.floor_char_boundary(TEMPLATE_BYTES)]);
            paragraphs.push(fill(prompts::TEMPLATE, &[("template", &template)]));
        }
    }
    if state.restrictions.posts_a_reply {
        paragraphs.push(fill(prompts::WRITE_REPLY, &[]));
    }
    Ok(paragraphs)
}

/// A short guide whole. Of a long one, the paragraphs on commits, and then those on what else a change must bring.
fn telling_parts(guide: &str) -> String {
    if guide.len() <= GUIDE_BYTES {
        return guide.trim().into();
    }
    let heading = pattern!(r"(?m)\A(#{1,6} .*|.+\n[-=~^]{3,})$");
    let guide = pattern!(r"(?ms)^ *```.*?^ *```").replace_all(guide, "");
    let mut section = "";
    let is_for_maintainers = pattern!(r"(?i)backport|releasing|releases|release process|maint|merg");
    let mut paragraphs = Vec::new();
    for paragraph in guide.split("\n\n") {
        // An indented `#` starts a comment in a block of code.
        section = heading.find(paragraph.trim_matches(['\r', '\n'])).map_or(section, |found| found.as_str());
        // Those are the maintainers' own jobs.
        if !is_for_maintainers.is_match(section) {
            paragraphs.push((section, paragraph.trim()));
        }
    }
    let mut is_kept = vec![false; paragraphs.len()];
    let mut room = GUIDE_BYTES;
    for (in_its_heading, in_its_text) in [
        ("commit", r"commit (message|subject|title)|conventional commit"),
        ("change ?log|release note|news", r"change ?log|release note|news (entry|fragment)|changes\.(rst|md)"),
        (r"style|convention|^#* *(code|tests)\b", r"(code|coding) (style|convention)"),
    ] {
        let [in_its_heading, in_its_text] = [in_its_heading, in_its_text].map(|words| pattern(&format!("(?i){words}")));
        for ((section, paragraph), is_kept) in paragraphs.iter().zip(&mut is_kept) {
            let is_wanted = in_its_heading.is_match(section) || in_its_text.is_match(paragraph);
            if is_wanted && !*is_kept && paragraph.len() < room {
                room -= paragraph.len() + 1;
                *is_kept = true;
            }
        }
    }
    let kept = paragraphs.iter().zip(is_kept).filter(|(_, is_kept)| *is_kept).map(|((_, paragraph), _)| *paragraph);
    kept.collect::<Vec<_>>().join("\n…\n")
}
