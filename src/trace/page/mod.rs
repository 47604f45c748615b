//! A run as one web page, with no script and nothing to fetch.

mod cards;
mod html;

use std::time::Duration;

use html::{escape, facts, number, prose, tag, time};

use super::timeline::{Moment, moments};
use crate::git::Store;
use crate::journal::{Entry, Record, State};
use crate::types::text::{headline, list};
use crate::types::{REPLAY, Reason, Result, Status};

const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";
/// In a longer run every step starts folded.
const MOST_OPEN_STEPS: u32 = 15;

/// Without a `store`, or where it has lost a tree, the page says that a diff is gone.
pub(crate) fn page(entries: &[Entry], state: &State, status: &str, store: Option<&Store>) -> Result<String> {
    let moments = moments(entries)?;
    let start = &state.start;
    let mut body = header(state, status, &moments) + &totals(state, &moments) + &timeline(&moments);
    if state.candidate.tree != start.start_tree {
        body += &format!("<h2>The change</h2>{}", cards::change(store, &start.start_tree, &state.candidate.tree));
    }
    body += "<h2>Step by step</h2>";
    body += &cards::all(&moments, store, state.spent.steps <= MOST_OPEN_STEPS);
    Ok(format!(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\
         <title>Run {}: {}</title><style>\n{}</style></head>\n<body><main>{body}</main></body></html>\n",
        escape(&start.run),
        escape(status),
        include_str!("style.css"),
    ))
}

fn header(state: &State, status: &str, moments: &[Moment<'_>]) -> String {
    let start = &state.start;
    let outcome = state.outcome.as_ref();
    let badge = match outcome.map(|outcome| outcome.status) {
        Some(Status::Verified | Status::Planned) => "badge good",
        Some(Status::Failed | Status::Error) => "badge bad",
        _ => "badge doubtful",
    };
    let began = moments.first().map(|first| first.began.format("%Y-%m-%d %H:%M UTC").to_string()).unwrap_or_default();
    let reasons: Vec<_> = outcome.iter().flat_map(|outcome| &outcome.reasons).map(Reason::to_string).collect();
    let tests = outcome.and_then(|outcome| outcome.tests.clone()).unwrap_or_default();
    let facts = facts([
        ("reasons", reasons.join(", ")),
        ("fixed", list(&tests.fixed, 10)),
        ("broken", list(&tests.broken, 10)),
        ("model", state.spent.models.iter().map(|model| without_folder(model)).collect::<Vec<_>>().join(", ")),
        ("repository", start.repository.file_name().unwrap_or_default().display().to_string()),
        ("base", format!("{:.12} {}", start.base, start.base_branch.as_deref().unwrap_or_default())),
        ("branch", state.publication.branch.clone().unwrap_or_default()),
        ("pull request", state.publication.pr.as_ref().map(|pr| pr.url.clone()).unwrap_or_default()),
    ]);
    format!(
        "<header><p>{} {}</p>{}{}{facts}</header>",
        tag("span", badge, status),
        tag("span", "faint", &format!("Run {} · {began}", start.run)),
        tag("h1", "task", &headline(state.task(), 160)),
        prose(outcome.map_or("", |outcome| &outcome.summary)),
    )
}

/// A replay's name is a path on the computer that ran it, which tells a reader nothing.
fn without_folder(model: &str) -> &str {
    if model.starts_with(REPLAY) { "replay" } else { model }
}

fn totals(state: &State, moments: &[Moment<'_>]) -> String {
    let calls = moments.iter().filter(|moment| matches!(moment.record, Record::ToolResult { .. })).count();
    let usage = &state.spent.usage;
    let mut totals = vec![
        ("steps", state.spent.steps.to_string()),
        ("tool calls", calls.to_string()),
        ("at work", time(moments.iter().map(Moment::took).sum())),
    ];
    if usage.input_tokens > 0 {
        totals.extend([
            ("tokens in", number(usage.input_tokens)),
            ("of them cached", number(usage.cached_tokens)),
            ("tokens out", number(usage.output_tokens)),
            ("cost", usage.cost_usd.map_or("unknown".into(), |cost| format!("${cost:.4}"))),
        ]);
    }
    let tiles: String = totals.iter().map(|(label, value)| format!("<li><b>{value}</b>{label}</li>")).collect();
    format!("<ul class=\"totals\">{tiles}</ul>")
}

/// A bar for each thing that took time, which leads to its card. Pauses between processes are left out.
fn timeline(moments: &[Moment<'_>]) -> String {
    let whole = moments.iter().map(Moment::took).sum::<Duration>().max(Duration::from_millis(1));
    let mut lanes = ["model", "tools", "checks", "other"].map(|name| (name, String::new(), Duration::ZERO));
    let mut elapsed = Duration::ZERO;
    for moment in moments.iter().filter(|moment| !moment.follows_pause) {
        let (lane, title) = match moment.record {
            Record::Reply(_) if moment.is_cross_check => (0, "Cross-check".into()),
            Record::Reply(_) => (0, format!("Step {}", moment.step)),
            Record::ToolResult { name, .. } if name == "run_tests" => (2, format!("Step {}: {name}", moment.step)),
            Record::ToolResult { name, .. } | Record::AsideResult { name, .. } => {
                (1, format!("Step {}: {name}", moment.step))
            }
            Record::Checked(_) | Record::Examined(_) => (2, "Checks".into()),
            record => (if moment.record.usage().is_some() { 0 } else { 3 }, cards::title(record).into()),
        };
        let [left, width] = [elapsed, moment.took()].map(|part| 100.0 * part.div_duration_f64(whole));
        let (_, bars, total) = &mut lanes[lane];
        *bars += &format!(
            "<a href=\"#at-{}\" tabindex=\"-1\" style=\"left:{left:.3}%;width:{width:.3}%\" title=\"{}, {}\"></a>",
            moment.index,
            escape(&title),
            time(moment.took()),
        );
        *total += moment.took();
        elapsed += moment.took();
    }
    let lanes = lanes.map(|(name, bars, total)| {
        format!("<span>{name}</span><div class=\"lane {name}\">{bars}</div><span>{}</span>", time(total))
    });
    format!("<h2>Timeline</h2><div class=\"timeline\">{}</div>", lanes.concat())
}
