//! The system prompt and the first message. They are journalled once, so the prefix never changes.

use std::env::consts::{ARCH, OS};

use crate::gate::Gate;
use crate::journal::{Record, State};
use crate::prompts::{self, fill};
use crate::tools::overview;
use crate::types::Result;
use crate::types::text::{clip, from_saved};

const HOUSE_RULES_BYTES: usize = 32_000;
const OVERVIEW_BYTES: usize = 1500;

pub(super) fn compose(state: &State, gate: &Gate<'_>, baseline: Option<&str>, room: usize) -> Result<Record> {
    let rules = &state.start.rules;
    let commands: Vec<_> = rules.test.iter().chain(&rules.extra).map(|command| format!("`{command}`")).collect();
    let checks = if commands.is_empty() { "none".into() } else { commands.join(", ") };
    let mut system =
        fill(prompts::SYSTEM, &[("system", &format!("{OS} {ARCH}")), ("checks", &format!("Checks: {checks}"))]);
    if let Some(bytes) = gate.store.read(&state.start.start_tree, "AGENTS.md")? {
        let rules = from_saved(&bytes);
        system = format!(
            "{system}\n\n{}",
            fill(prompts::HOUSE_RULES, &[("rules", &clip(rules.trim(), HOUSE_RULES_BYTES.min(room / 6)))])
        );
    }
    let files = overview(&gate.site.checkout.files()?, OVERVIEW_BYTES);
    let task = match &state.start.follow_up {
        Some(pull) => fill(prompts::FOLLOW_UP, &[("title", &pull.title), ("request", state.task())]),
        None => state.task().into(),
    };
    let mut text = fill(prompts::TASK, &[("task", &task), ("files", &files)]);
    let additions = [
        baseline.map(|news| fill(prompts::BASELINE, &[("news", news)])),
        state.attempts.last().map(|attempt| fill(prompts::EARLIER_ATTEMPT, &[("story", &attempt.lesson)])),
        state.options.chat.then(|| fill(prompts::CHAT, &[])),
        state.options.tdd.then(|| fill(prompts::TESTS_FIRST, &[])),
        state.options.plan.then(|| fill(prompts::PLAN_ONLY, &[])),
    ];
    text.extend(additions.into_iter().flatten().map(|addition| format!("\n\n{addition}")));
    Ok(Record::Briefed { system, text })
}
