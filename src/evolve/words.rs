//! What a cycle tells the model, and what it tells the reader of its pull request.

use super::archive::{Attempt, Row};
use super::policy;
use crate::github::markdown::{inline, prose};
use crate::prompts::{self, fill};
use crate::reflection::Reflection;
use crate::types::text::{clip, fenced, headline, shell_word};

const RECORD_BYTES: usize = 6000;

fn records(reflections: &[Reflection]) -> String {
    let quoted: Vec<_> =
        reflections.iter().map(|reflection| fenced("", &clip(reflection.story(), RECORD_BYTES))).collect();
    quoted.join("\n\n")
}

pub(super) fn task(attempt: &Attempt, reflections: &[Reflection]) -> String {
    let closed = policy::bounds().closed.join(" ");
    fill(prompts::EVOLVE, &[("id", &attempt.id), ("closed", &closed), ("records", &records(reflections))])
}

/// `explanation` is the model's, where it may be quoted.
pub(super) fn pull_request(attempt: &Attempt, explanation: Option<&str>) -> String {
    let ids: Vec<_> = attempt.reflections.iter().take(30).map(|id| inline(id)).collect();
    let about = match explanation {
        Some(words) => format!("Their cause: {}\n\n{}", inline(&attempt.cause), prose(&clip(words, 6000))),
        None => "They come from other repositories, so neither they nor the model's words are quoted.".into(),
    };
    let [child, parent] =
        [&attempt.child, &attempt.parent].map(|commit| shell_word(commit.as_deref().unwrap_or_default()));
    format!(
        "`agent evolve` proposes this in answer to the reflections {}. {about}\n\n## Parent against child\n\n{}\n\n\
         {}\nTo judge it again, with a build of the parent:\n\n{}",
        ids.join(", "),
        attempt.why,
        table("Parent | Child", &attempt.table),
        fenced("sh", &format!("agent evolve --judge {child:.12} --base {parent:.12}")),
    )
}

/// `sides` heads the two columns of figures.
pub(super) fn table(sides: &str, rows: &[Row]) -> String {
    let cell = |text: &str| inline(&headline(text, 150)).replace('|', "\\|");
    let rows = rows.iter().map(|row| format!("| {} | {} | {} |\n", cell(&row.what), row.parent, row.child));
    format!("| | {sides} |\n|---|---|---|\n{}", rows.collect::<String>())
}
