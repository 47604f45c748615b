//! A folding card for each step, and for each thing that happened between steps.

use std::collections::BTreeMap;

use serde_json::Value;

use super::html::{diff, facts, listing, pictures, prose, spending, tag, time};
use crate::git::Store;
use crate::journal::Record;
use crate::trace::timeline::{Moment, spent};
use crate::types::text::{headline, list};
use crate::types::{Approval, Lines, Report, ToolCall, TreeId, Work};

pub(super) fn all(moments: &[Moment<'_>], store: Option<&Store>, unfolded: bool) -> String {
    let cards = moments.chunk_by(|a, b| is_part_of_step(b.record) && (is_part_of_step(a.record) || is_reply(a.record)));
    cards.map(|moments| card(moments, store, unfolded)).collect()
}

fn is_reply(record: &Record) -> bool {
    matches!(record, Record::Reply(_))
}

fn is_part_of_step(record: &Record) -> bool {
    matches!(record, Record::ToolResult { .. } | Record::Plan { .. } | Record::Aside(_) | Record::AsideResult { .. })
}

fn card(moments: &[Moment<'_>], store: Option<&Store>, unfolded: bool) -> String {
    let first = &moments[0];
    let mut parts: Vec<_> = moments.iter().map(|moment| body(moment, store)).collect();
    let mut name = title(first.record).to_owned();
    if let Record::Reply(reply) = first.record {
        name = if first.is_cross_check { "Cross-check".into() } else { format!("{name} {}", first.step) };
        let answered = moments.iter().filter(|moment| matches!(moment.record, Record::ToolResult { .. })).count();
        let open = reply.calls.iter().skip(answered);
        parts.extend(open.map(|open| call(open, "no result before the run paused") + &arguments(open)));
    }
    let tone = match first.record {
        Record::Reply(_) | Record::Said { .. } | Record::Interjected { .. } => "step",
        Record::Checked(report) if report.failure.is_some() => "bad",
        Record::Checked(report) if report.holes.is_empty() => "good",
        Record::Checked(_) | Record::Nudged { .. } | Record::Waiting(_) | Record::Compacted { .. } => "doubtful",
        Record::Rewound { .. } | Record::GaveUp { .. } | Record::Chose { .. } | Record::Undone { .. } => "doubtful",
        _ => "plain",
    };
    let dropped = if first.is_dropped { "dropped by a rewind · " } else { "" };
    let took = time(moments.iter().map(Moment::took).sum());
    let figures = if first.follows_pause { String::new() } else { spending(&spent(moments)) + &took };
    let line = [
        tag("b", "name", &name),
        tag("span", "subject", &headline(&subject(first.record), 200)),
        tag("span", "figures", &format!("{dropped}{figures}")),
    ]
    .concat();
    let class = format!("card {tone}{}", if first.is_dropped { " dropped" } else { "" });
    if parts.iter().all(String::is_empty) && moments.len() == 1 {
        return format!("<div class=\"{class}\" id=\"at-{}\"><div class=\"line\">{line}</div></div>\n", first.index);
    }
    // A browser unfolds a card when a link leads to something inside it.
    for (part, moment) in parts.iter_mut().zip(moments) {
        let class = if moment.is_aside() { " class=\"aside\"" } else { "" };
        *part = format!("<div id=\"at-{}\"{class}>{part}</div>", moment.index);
    }
    let open = if unfolded && !first.is_dropped && tone != "plain" { " open" } else { "" };
    format!(
        "<details class=\"{class}\"{open}><summary class=\"line\">{line}</summary><div class=\"body\">{}</div></details>\n",
        parts.concat()
    )
}

pub(super) fn title(record: &Record) -> &'static str {
    match record {
        Record::Started(_) => "Started",
        Record::Resumed { .. } => "Resumed",
        Record::Rewound { .. } => "Rewound",
        Record::Briefed { .. } => "Briefing",
        Record::Reply(_) => "Step",
        Record::ToolResult { .. } => "Result",
        Record::Plan { .. } => "Plan",
        Record::Nudged { .. } => "Sent back",
        Record::Compacted { .. } => "Compacted",
        Record::GaveUp { .. } => "New attempt",
        Record::Chose { .. } => "Best attempt",
        Record::Aside(_) | Record::AsideResult { .. } => "Delegate",
        Record::Said { .. } | Record::Interjected { .. } => "User",
        Record::Joined { .. } => "Opened as a chat",
        Record::UserRan { .. } => "The user's command",
        Record::HandEdited { .. } => "Edited by hand",
        Record::Applied { .. } => "Applied to the user's files",
        Record::Undone { .. } | Record::WorkerUndone { .. } => "Undone",
        Record::Adjusted { .. } => "Flags changed",
        Record::Waiting(_) => "Waiting",
        Record::Accepted { .. } | Record::Adopted { .. } => "Accepted",
        Record::WorkerLeft { .. } => "The worker's change",
        Record::Answered(_) => "Answer",
        Record::BaseMoved(_) | Record::MergeAbandoned => "Merge",
        Record::Worded { .. } => "Commit message",
        Record::LeftOut { .. } => "New, and ignored by git",
        Record::Moved { .. } => "The repository was moved",
        Record::MovedToIgnored { .. } => "Moved to where git ignores it",
        Record::Checked(_) => "Checks",
        Record::Examined(_) => "Evidence",
        Record::CrossCheck { .. } | Record::CrossCheckEnded(_) => "Cross-check",
        Record::Diagnosis { .. } => "Diagnosis",
        Record::Committed { .. } => "Committed",
        Record::Branched { .. } => "Branch",
        Record::Pushed => "Pushed",
        Record::PullRequest(_) => "Pull request",
        Record::Finished(_) => "Finished",
    }
}

/// What a folded card says.
fn subject(record: &Record) -> String {
    match record {
        Record::Started(_) | Record::Resumed { .. } | Record::Plan { .. } | Record::Pushed => String::new(),
        Record::Aside(_) | Record::AsideResult { .. } | Record::Adjusted { .. } => String::new(),
        Record::CrossCheck { .. } | Record::Examined(_) | Record::WorkerLeft { .. } => String::new(),
        Record::WorkerUndone { .. } => "the worker's last change".into(),
        Record::CrossCheckEnded(written) => written.stopped.clone().unwrap_or("its tests are written".into()),
        Record::Undone { .. } => "the last turn's changes".into(),
        Record::Rewound { steps } => format!("to step {steps}"),
        Record::Briefed { .. } => "the system prompt and the first message".into(),
        Record::Reply(reply) if reply.calls.is_empty() => reply.text.clone(),
        Record::Reply(reply) => reply.calls.iter().map(gist).collect::<Vec<_>>().join(", "),
        Record::ToolResult { name, .. } => name.clone(),
        Record::Nudged { why, .. } => why.in_words().into(),
        Record::Compacted { .. } => "the earlier steps were summed up".into(),
        Record::GaveUp { .. } => "the last was put aside, and this one begins from the base".into(),
        Record::Chose { attempt } => format!("attempt {attempt}"),
        Record::Answered(exchange) => exchange.answer.clone(),
        Record::BaseMoved(point) => format!("the base has moved to {:.12}", point.base),
        Record::Adopted { .. } => "the work of another job".into(),
        Record::MergeAbandoned => "it was given up".into(),
        Record::Worded { message } => message.clone(),
        Record::Waiting(_) => "for an approval".into(),
        Record::Accepted { .. } => "the change passed the gate".into(),
        Record::Checked(report) => report.checks.first().map(|check| check.summary.clone()).unwrap_or_default(),
        Record::Diagnosis { text, .. } | Record::Said { text, .. } | Record::Interjected { text } => text.clone(),
        Record::Joined { .. } | Record::Applied { .. } | Record::UserRan { .. } => String::new(),
        Record::HandEdited { paths, .. } => paths.join(", "),
        Record::Committed { commit, .. } => format!("{commit:.12}"),
        Record::MovedToIgnored { paths } | Record::LeftOut { paths } => paths.join(", "),
        Record::Moved { repository } => repository.file_name().unwrap_or_default().display().to_string(),
        Record::Branched { branch } => branch.clone(),
        Record::PullRequest(pr) => pr.url.clone(),
        Record::Finished(outcome) => outcome.status.to_string(),
    }
}

fn body(moment: &Moment<'_>, store: Option<&Store>) -> String {
    let changed = moment.change.as_ref().map(|(from, to)| change(store, from, to)).unwrap_or_default();
    match moment.record {
        Record::Started(start) => {
            let task = if let Work::Task { text } = &start.work { prose(text) } else { String::new() };
            task + &pictures(&start.images)
        }
        Record::Briefed { system, text } => listing("system prompt", system) + &listing("first message", text),
        Record::Reply(reply) => {
            prose(&reply.text) + &tag("p", "doubtful", if reply.cut_off { "The reply was cut off." } else { "" })
        }
        Record::ToolResult { text, images, rejected, .. } => {
            let took = time((moment.ended - moment.opened).to_std().unwrap_or_default());
            let note = format!("{}{took}", if *rejected { "rejected · " } else { "" });
            let asked = moment.call.map(|asked| call(asked, &note) + &arguments(asked)).unwrap_or_default();
            asked + &changed + &listing("result", text) + &pictures(images)
        }
        Record::Aside(reply) => {
            tag("p", "faint", &format!("delegate · {}{}", spending(&reply.usage), time(moment.took())))
                + &prose(&reply.text)
        }
        Record::AsideResult { text, .. } => {
            let asked = moment.call.map(|asked| call(asked, &time(moment.took())) + &arguments(asked));
            asked.unwrap_or_default() + &listing("result", text)
        }
        Record::Plan { steps } => {
            let steps = steps.iter().map(|step| format!("[{}] {}\n", if step.done { 'x' } else { ' ' }, step.text));
            listing("plan", &steps.collect::<String>())
        }
        Record::Nudged { text, .. } | Record::Joined { text } => listing("message", text),
        Record::Interjected { text } => prose(text),
        Record::UserRan { text, .. } | Record::HandEdited { text, .. } => changed + &listing("message", text),
        Record::Compacted { text, .. } => listing("what the model is sent from here on", text),
        Record::GaveUp { lesson: text, .. } | Record::Diagnosis { text, .. } | Record::Said { text, .. } => prose(text),
        Record::Waiting(pending) => match &pending.approval {
            Approval::Diff(patch) => diff(patch),
            Approval::Command(command) => listing("command", command),
        },
        Record::Checked(report) => checks(report),
        Record::Examined(report) => evidence(report),
        Record::Finished(outcome) => prose(&outcome.summary),
        _ => changed,
    }
}

pub(super) fn change(store: Option<&Store>, from: &TreeId, to: &TreeId) -> String {
    let are_ids = [from, to].iter().all(|id| id.bytes().all(|digit| digit.is_ascii_hexdigit()));
    let patch = if are_ids { store.and_then(|store| store.patch(from, to).ok()) } else { None };
    match patch {
        Some(patch) => diff(&String::from_utf8_lossy(&patch)),
        None => tag("p", "faint", "Files changed, but their content is no longer stored."),
    }
}

/// A tool's name, and what it was used on.
fn gist(call: &ToolCall) -> String {
    let telling = ["command", "pattern", "path"].iter().filter_map(|name| call.arguments.get(*name));
    let subject = telling.chain(call.arguments.values()).find_map(Value::as_str).unwrap_or_default();
    format!("{} {}", call.name, headline(subject, 80)).trim_end().into()
}

fn call(call: &ToolCall, note: &str) -> String {
    format!("<h3>{} {}</h3>", tag("code", "tool", &call.name), tag("span", "faint", note))
}

fn arguments(call: &ToolCall) -> String {
    let spelt = call.arguments.iter().map(|(name, value)| match value {
        Value::String(text) => (name.as_str(), text.clone()),
        other => (name.as_str(), other.to_string()),
    });
    let (long, short): (Vec<_>, Vec<_>) = spelt.partition(|(_, text)| text.len() > 200 || text.contains('\n'));
    facts(short) + &long.iter().map(|(name, text)| listing(name, text)).collect::<String>()
}

fn evidence(report: &Report) -> String {
    let places = |hunks: &[Lines]| list(&hunks.iter().map(Lines::to_string).collect::<Vec<_>>(), 50);
    let failures = |tests: &BTreeMap<String, String>| -> String {
        tests.iter().take(50).map(|(id, line)| format!("{id}: {line}\n")).collect()
    };
    let found = report.cross_check.clone().unwrap_or_default();
    let groups = [
        ("unpinned", places(report.unpinned.as_deref().unwrap_or_default())),
        ("unmeasured", places(&report.unmeasured)),
        ("cross-check", found.why_none.unwrap_or(list(&found.tests, 50))),
    ];
    let red = report.tests.as_ref().map(|tests| failures(&tests.red)).unwrap_or_default();
    facts(groups) + &listing("red without the change", &red) + &listing("disputed", &failures(&found.disputed))
}

fn checks(report: &Report) -> String {
    let mut body = String::new();
    for check in &report.checks {
        let verdict = if check.passed { tag("b", "good", "passed") } else { tag("b", "bad", "failed") };
        body += &format!(
            "<p>{verdict} {} {}</p>",
            tag("code", "command", &check.command),
            tag("span", "faint", &check.summary)
        );
    }
    if let Some(tests) = &report.tests {
        let groups = [
            ("fixed", &tests.fixed),
            ("broken", &tests.broken),
            ("still red", &tests.still_failing),
            ("new", &tests.new),
            ("missing", &tests.missing),
            ("flaky", &tests.flaky),
        ];
        body += &facts(groups.map(|(label, names)| (label, list(names, 50))));
    }
    body.extend(report.holes.iter().map(|hole| tag("p", "doubtful", &hole.to_string())));
    body + &listing("failure", report.failure.as_deref().unwrap_or_default())
}
