//! The pull request's text. The verdict comes first, and every part is bounded so that the whole fits.

use super::Description;
use crate::github::markdown::{BODY_LIMIT, inline, prose};
use crate::journal::State;
use crate::types::text::{clip, count, headline};
use crate::types::{Report, Status};

const DESCRIPTION_BYTES: usize = 20_000;

pub(super) fn compose(state: &State, description: &Description, report: &Report) -> String {
    let change = match &state.options.body {
        Some(body) => clip(body, BODY_LIMIT * 2 / 3).into_owned(),
        None => prose(&clip(&format!("{}\n\n{}", description.subject, description.body), DESCRIPTION_BYTES)),
    };
    let closes = state.start.closes.as_ref().map(|issue| format!("Closes {issue}")).unwrap_or_default();
    let sections =
        [verdict(report), closes, checks(report), format!("## Change\n\n{change}"), plan(state), cost(state)];
    let sections: Vec<_> =
        sections.iter().map(|section| section.trim()).filter(|section| !section.is_empty()).collect();
    let body = sections.join("\n\n");
    body[..body.floor_char_boundary(BODY_LIMIT)].into()
}

fn verdict(report: &Report) -> String {
    if report.status() == Status::Verified {
        return "**Verified.** Every check passes on the tree of this commit.".into();
    }
    let holes = report.holes.iter().map(|hole| format!("\n- `{}`: {}.", hole.reason, hole.why));
    format!("**Needs review.** The proof has a hole:\n{}", holes.collect::<String>())
}

fn checks(report: &Report) -> String {
    let line = |check: &crate::types::CheckResult| {
        let result = if check.passed { "passed" } else { "failed" };
        format!("\n- {} {result} ({})", inline(&headline(&check.command, 500)), check.summary)
    };
    if report.checks.is_empty() {
        String::new()
    } else {
        format!("## Proof\n{}", report.checks.iter().map(line).collect::<String>())
    }
}

fn plan(state: &State) -> String {
    let steps: Vec<_> = state.plan.iter().map(|step| format!("1. {}", headline(&step.text, 200))).collect();
    if steps.is_empty() { String::new() } else { format!("## Plan\n\n{}", prose(&steps.join("\n"))) }
}

fn cost(state: &State) -> String {
    let run = inline(&state.start.run);
    if state.models.is_empty() {
        return format!("---\nRun {run}, with no model.");
    }
    let models: Vec<_> = state.models.iter().map(|model| inline(model)).collect();
    format!("---\nRun {run}: {}, {}, {}.", models.join(" and "), count(state.steps as usize, "step"), state.usage)
}
