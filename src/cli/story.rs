//! A journal, told for a person.

use std::path::Path;

use chrono::Local;
use serde_json::Value;

use super::style::{DOUBTFUL, FAINT, GUTTER, PLAIN, Paint, STRONG};
use super::summary;
use crate::journal::{Entry, Record, State, standing};
use crate::types::text::{clip, count, headline, list, shorten};
use crate::types::{Approval, Reason, Reply, Report, ToolCall};

const RESULT_LINES: usize = 6;

pub(super) fn tell(entries: &[Entry], state: &State, status: &str, elsewhere: Option<&Path>, paint: Paint) -> String {
    let start = &state.start;
    let mut text = paint.block("", STRONG, &format!("Run {}: {status}", start.run));
    text += &paint.field("task", state.task());
    text += &paint.field("repository", &start.repository.to_string_lossy());
    text += &paint.field("base", &format!("{:.12} {}", start.base, start.base_branch.as_deref().unwrap_or_default()));
    if let Some(first) = entries.first() {
        text += &paint.field("started", &first.at.with_timezone(&Local).format("%Y-%m-%d %H:%M:%S").to_string());
    }
    if !state.spent.models.is_empty() {
        text += &paint.field("model", &state.spent.models.join(", "));
    }

    let mut teller = Teller { paint, step: 0, calls: &[] };
    text.extend(standing(entries).into_iter().map(|record| teller.record(record)));
    text.extend(state.conversation.open_calls().iter().map(|call| teller.call(call)));
    match state.candidate.pending.as_ref().map(|pending| &pending.approval) {
        Some(Approval::Diff(diff)) => text += &format!("\n{}", paint.diff(diff)),
        Some(Approval::Command(command)) => text += &format!("\n{}", paint.block("  $ ", STRONG, command)),
        None => {}
    }
    if let Some(outcome) = &state.outcome {
        text += &format!("\n{}{}", summary::ending(outcome, paint), summary::next(outcome, elsewhere, paint));
    }
    text
}

struct Teller<'a> {
    paint: Paint,
    step: u32,
    /// The calls of the last reply. Each is shown with its result.
    calls: &'a [ToolCall],
}

impl<'a> Teller<'a> {
    fn record(&mut self, record: &'a Record) -> String {
        let paint = self.paint;
        let note = |style, note: &str| paint.block("  ", style, note);
        match record {
            Record::Started(_) | Record::Briefed { .. } | Record::Finished(_) => String::new(),
            Record::Resumed { .. } => note(FAINT, "resumed"),
            Record::Rewound { steps } => note(DOUBTFUL, &format!("rewound to step {steps}; what followed was dropped")),
            Record::Reply(reply) => self.reply(reply),
            Record::ToolResult { call_id, text, .. } => {
                let call = self.calls.iter().find(|call| call.id == *call_id);
                call.map(|call| self.call(call)).unwrap_or_default() + &self.result(text)
            }
            Record::Compacted { .. } => note(FAINT, "the context was full, and the earlier steps were summed up"),
            Record::GaveUp { .. } => note(DOUBTFUL, "this attempt was put aside, and the next began from the base"),
            Record::Chose { attempt } => note(PLAIN, &format!("attempt {attempt} was the best")),
            Record::Aside(reply) => {
                reply.calls.iter().map(|call| note(FAINT, &format!("  delegate: {}", call.name))).collect()
            }
            Record::AsideResult { .. } | Record::Adjusted { .. } => String::new(),
            Record::Said { text, .. } | Record::Interjected { text } => {
                format!("\n{}", paint.block("> ", STRONG, text))
            }
            Record::Joined { .. } => note(FAINT, "opened as a chat"),
            Record::UserRan { text, .. } => self.result(text),
            Record::HandEdited { paths, .. } => note(PLAIN, &format!("edited by hand: {}", list(paths, 10))),
            Record::Applied { .. } => note(PLAIN, "the work was applied to the user's files"),
            Record::Undone { .. } => note(DOUBTFUL, "the last turn's changes were undone"),
            Record::Plan { steps } => note(PLAIN, "plan") + &paint.plan(steps),
            Record::Nudged { why, .. } => note(DOUBTFUL, why.in_words()),
            Record::Waiting(_) => note(DOUBTFUL, "waited for approval"),
            Record::Answered(_) | Record::Adopted { .. } | Record::Worded { .. } => String::new(),
            Record::BaseMoved(point) => {
                note(DOUBTFUL, &format!("merged the base, which had moved to {:.12}", point.base))
            }
            Record::MergeAbandoned => note(DOUBTFUL, "that merge was given up"),
            Record::WorkerLeft { .. } => note(PLAIN, "the worker changed files"),
            Record::WorkerUndone { .. } => note(DOUBTFUL, "that change was undone"),
            Record::Accepted { .. } => note(PLAIN, "the change passed the gate"),
            Record::MovedToIgnored { paths } => {
                note(DOUBTFUL, &format!("moved to where git ignores it: {}", list(paths, 10)))
            }
            Record::LeftOut { paths } => note(DOUBTFUL, &format!("new, and ignored by git: {}", list(paths, 10))),
            Record::Moved { repository } => note(PLAIN, &format!("the repository is now {}", repository.display())),
            Record::Checked(report) => self.report(report),
            Record::CrossCheck { record } => match &**record {
                Record::Reply(reply) => {
                    reply.calls.iter().map(|call| note(FAINT, &format!("  cross-check: {}", call.name))).collect()
                }
                _ => String::new(),
            },
            Record::CrossCheckEnded(_) => note(PLAIN, "the cross-check has written its tests"),
            Record::Examined(report) => {
                let disputes = report.holes.iter().filter(|hole| hole.reason == Reason::Disputed);
                disputes.map(|hole| note(DOUBTFUL, &hole.to_string())).collect()
            }
            Record::Diagnosis { text, .. } => note(PLAIN, "diagnosis") + &paint.block(GUTTER, PLAIN, text),
            Record::Committed { commit, .. } => note(PLAIN, &format!("committed {commit:.12}")),
            Record::Branched { branch } => note(PLAIN, &format!("created the branch {branch}")),
            Record::Pushed => note(PLAIN, "pushed"),
            Record::PullRequest(pr) => note(PLAIN, &format!("opened {}", pr.url)),
        }
    }

    fn reply(&mut self, reply: &'a Reply) -> String {
        self.step += 1;
        self.calls = &reply.calls;
        let step = self.paint.text(STRONG, &format!("Step {}", self.step));
        let spent = if reply.usage.input_tokens == 0 { String::new() } else { format!("  {}", reply.usage) };
        format!("\n{step}{}\n{}", self.paint.text(FAINT, &spent), self.paint.block(GUTTER, PLAIN, reply.text.trim()))
    }

    fn call(&self, call: &ToolCall) -> String {
        let arguments = call.arguments.iter().map(|(name, value)| match value {
            Value::Array(items) => format!("{name}=[{}]", count(items.len(), "item")),
            value => format!("{name}={}", shorten(&value.to_string(), 80)),
        });
        self.paint.call(&call.name, &arguments.collect::<Vec<_>>().join(" "))
    }

    fn result(&self, text: &str) -> String {
        let mut lines: Vec<_> = text.lines().take(RESULT_LINES).map(|line| shorten(line, 160).into_owned()).collect();
        if let more @ 1.. = text.lines().count() - lines.len() {
            lines.push(format!("… {}", count(more, "more line")));
        }
        self.paint.block("      ", FAINT, &lines.join("\n"))
    }

    fn report(&self, report: &Report) -> String {
        let checks = report.checks.iter().map(|check| {
            self.paint.verdict(check.passed, &format!("`{}`: {}", headline(&check.command, 160), check.summary))
        });
        let failure = report.failure.iter().map(|failure| self.paint.block("      ", FAINT, &clip(failure, 1500)));
        let holes = report.holes.iter().map(|hole| self.paint.block("  ", DOUBTFUL, &hole.to_string()));
        checks.chain(failure).chain(holes).collect()
    }
}
