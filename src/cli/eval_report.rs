//! An evaluation's progress and findings, in words.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use anstyle::Style;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::output::to_stderr;
use super::style::{BAD, DOUBTFUL, GOOD, PLAIN, Paint, STRONG};
use crate::eval::{Comparison, Record, Results, Validation};
use crate::types::text::{count, headline, list};
use crate::types::{Event, Observer};

const REPLAYED: &str = "The replies were replayed, so this is no solve rate: it measures the harness, and no model.";
const UNGRADED: &str =
    "Grading the predictions is left to the SWE-bench harness. `agent eval merge --grades` takes its report.";

/// A verdict in one word, and what it is about.
pub(super) type Line = (Style, &'static str, String);

/// A bar at a terminal, under one line for each task.
pub(super) struct Bar {
    bar: ProgressBar,
    warnings: Mutex<BTreeSet<String>>,
}

impl Default for Bar {
    fn default() -> Self {
        Self { bar: ProgressBar::hidden(), warnings: Mutex::default() }
    }
}

impl Bar {
    pub fn start(&self, total: usize, done_before: usize) {
        if done_before > 0 {
            to_stderr(&format!("Going on from {}, with {total} to do\n", count(done_before, "result")));
        }
        if let Ok(style) = ProgressStyle::with_template("{bar:30} {pos}/{len}  {elapsed}") {
            self.bar.set_style(style);
        }
        self.bar.set_length(total as u64);
        self.bar.set_draw_target(ProgressDrawTarget::stderr());
        self.bar.enable_steady_tick(Duration::from_secs(1));
    }

    pub fn advance(&self, line: Option<Line>) {
        self.bar.inc(1);
        line.into_iter().for_each(|line| self.print(line));
    }

    pub fn finish(&self) {
        self.bar.finish_and_clear();
    }

    pub fn print(&self, (style, word, text): Line) {
        let paint = Paint::stderr();
        let line = format!("{} {}\n", paint.text(style, &format!("{word:<8}")), paint.text(PLAIN, &text));
        self.bar.suspend(|| to_stderr(&line));
    }
}

/// Runs go on side by side, so only their warnings are shown, and each once.
impl Observer for Bar {
    fn see(&self, event: Event<'_>) {
        if let Event::Warning(text) = event
            && self.warnings.lock().is_ok_and(|mut seen| seen.insert(text.into()))
        {
            self.print((DOUBTFUL, "warning:", text.into()));
        }
    }
}

pub(super) fn record(record: &Record) -> Line {
    let (style, word) = match record.passed {
        _ if record.is_outage() => (DOUBTFUL, "error"),
        Some(true) => (GOOD, "pass"),
        Some(false) => (BAD, "fail"),
        None => (PLAIN, "done"),
    };
    let Record { id, status, seconds, .. } = record;
    let run = record.run.as_ref().map(|run| format!(", run {run}")).unwrap_or_default();
    let why = record.why.as_ref().map(|why| format!(": {}", one_line(why))).unwrap_or_default();
    (style, word, format!("{id} ({status}, {}, {seconds:.0} s{run}){why}", count(record.steps as usize, "step")))
}

pub(super) fn one_line(text: &str) -> String {
    headline(&text.replace('\n', "; "), 400)
}

pub(super) fn results(results: &Results, next: Option<&str>, paint: Paint) -> String {
    let totals = results.totals();
    let passed = totals.passed;
    let graded = totals.passed + totals.failed;
    let is_graded = results.tasks.iter().all(|record| record.passed.is_some() || record.is_outage());
    // A public benchmark's rate is of all its tasks, so there an error counts as a failure.
    let is_public = results.arm.contains_key("benchmark") || results.tasks.iter().any(|record| record.patch.is_some());
    let solved = if is_public { totals.solve_rate.zip(totals.solve_interval) } else { None };
    let out_of = if solved.is_some() { totals.total } else { graded };
    let head = match solved.or(totals.rate.zip(totals.interval)) {
        Some((rate, [low, high])) => {
            let word = if solved.is_some() { "Solved" } else { "Passed" };
            format!(
                "{word} {passed} of {out_of}: {} (95% interval {} to {})",
                percent(rate),
                percent(low),
                percent(high)
            )
        }
        None if is_graded => "No task was graded".into(),
        None => count(totals.total - totals.errors, "prediction"),
    };
    let mut text = paint.block("", STRONG, &head) + &paint.field("Model", results.model());
    if graded > 0 {
        let verified = totals.verified;
        let wrong = totals.verified_but_failed;
        text += &paint.field("Verified", &format!("{verified}, of which {wrong} failed the hidden tests"));
    }
    if totals.total > 0 {
        let each = |sum: f64| sum / totals.total as f64;
        text += &paint.field("Steps", &format!("{}, {:.1} a task", totals.steps, each(totals.steps as f64)));
        text += &paint.field("Usage", &totals.usage.to_string());
        if let Some(lost) = totals.lost_usage {
            text += &paint.field("Lost", &format!("{lost}, beside that, in runs that an outage stopped"));
        }
        text += &paint.field("Time", &format!("{:.0} s, {:.1} s a task", totals.seconds, each(totals.seconds)));
    }
    if totals.errors > 0 {
        let counted = if solved.is_some() { "counted as unsolved" } else { "left out" };
        let mut errors = format!("{} stopped by something outside, and {counted}", count(totals.errors, "task"));
        if graded > 0 && solved.is_none() {
            errors += &format!("; as failures they would make it {}", percent(passed as f64 / totals.total as f64));
        }
        text += &paint.field("Errors", &errors);
    }
    if totals.grader_errors > 0 {
        let predictions = count(totals.grader_errors, "prediction");
        text += &paint.field("Grader", &format!("no verdict on {predictions}, counted as unsolved"));
    }
    if !totals.missing.is_empty() {
        text += &paint.field("Not run", &list(&totals.missing, 5));
    }
    let notes =
        [if totals.replayed { Some(REPLAYED) } else { None }, if is_graded { None } else { Some(UNGRADED) }, next];
    notes.into_iter().flatten().fold(text, |text, note| text + &paint.block("", DOUBTFUL, note))
}

fn percent(rate: f64) -> String {
    format!("{:.1}%", rate * 100.0)
}

pub(super) fn comparison(found: &Comparison, paint: Paint) -> String {
    let Comparison { pairs, passed_a, passed_b, only_a, only_b, p, .. } = found;
    let verdict = match (found.significant, passed_b > passed_a) {
        (true, true) => "B passes more tasks than A, by more than noise",
        (true, false) => "A passes more tasks than B, by more than noise",
        (false, _) => "The difference in passes could be noise",
    };
    let mut text = paint.block("", STRONG, &format!("{verdict} (exact McNemar test, p = {p:.3})"));
    text += &paint.field("Passed", &format!("A {passed_a}, B {passed_b}, of {}", count(*pairs, "paired task")));
    for (label, names) in
        [("Only A", only_a), ("Only B", only_b), ("Unpaired", &found.unpaired), ("Arms", &found.differences)]
    {
        if !names.is_empty() {
            text += &paint.field(label, &list(names, 8));
        }
    }
    let shifts = [
        ("Steps", &found.steps, 1),
        ("Tokens", &found.tokens, 0),
        ("Cost USD", &found.cost_usd, 4),
        ("Seconds", &found.seconds, 1),
    ];
    for (label, shift, digits) in shifts {
        let words = shift.as_ref().map_or("unknown".into(), |shift| {
            let a = shift.a;
            let b = shift.b;
            let p = shift.p;
            let verdict = if shift.significant { "more than noise" } else { "could be noise" };
            format!("A {a:.digits$}, B {b:.digits$} a task ({:+.digits$}): {verdict} (sign test, p = {p:.3})", b - a)
        });
        text += &paint.field(label, &words);
    }
    if only_a.len() + only_b.len() < 6 {
        text += &paint.block("", PLAIN, "It takes at least 6 tasks that only one side passes to show a difference.");
    }
    if found.replayed { text + &paint.block("", DOUBTFUL, REPLAYED) } else { text }
}

pub(super) fn validation(Validation { id, has_solution, flaw }: &Validation) -> Line {
    match flaw {
        Some(flaw) => (BAD, "invalid", format!("{id}: {}", one_line(flaw))),
        None if *has_solution => (GOOD, "valid", id.clone()),
        None => (DOUBTFUL, "valid", format!("{id}: it fails as it is, but has no solution.patch to try")),
    }
}

pub(super) fn validations(all: &[Validation], paint: Paint) -> String {
    let invalid: Vec<_> = all.iter().filter(|one| one.flaw.is_some()).map(|one| &one.id).collect();
    let head =
        paint.block("", STRONG, &format!("Valid: {} of {}", all.len() - invalid.len(), count(all.len(), "task")));
    if invalid.is_empty() { head } else { head + &paint.field("Invalid", &list(&invalid, 20)) }
}
