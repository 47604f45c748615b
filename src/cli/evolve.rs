//! `agent evolve` and `agent serve`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::output::{Output, to_stderr};
use super::style::{PLAIN, Paint, STRONG};
use super::summary;
use crate::evolve::{self, Archive, Attempt, Cycle, Evolve, Learnt, OwnSource, Round, Row, Sessions, Verdict};
use crate::serve::Server;
use crate::types::text::list;
use crate::types::{Context, ErrorKind, Options, Result, Status, dollars};

const NO_CAUSE: &str = "There is nothing to learn: no reflection shows a fault that has not been taken up.";
const NO_LESSON: &str = "There is nothing to learn: no review, answer, failed run or wasted step is new.";

#[derive(Debug, Args)]
pub(super) struct EvolveArgs {
    /// Start a cycle whenever a reflection arrives
    #[arg(long, conflicts_with_all = ["lessons", "judge", "archive"])]
    watch: bool,
    /// Turn what reviewers said and what runs met in this repository into a change to its AGENTS.md
    #[arg(long, conflicts_with_all = ["judge", "archive"])]
    lessons: bool,
    /// Measure the lessons on tasks from this repository's history
    #[arg(long, requires = "lessons", conflicts_with = "suite")]
    mine: bool,
    /// Only judge this branch or commit against --base
    #[arg(long, value_name = "REV", conflicts_with = "archive")]
    judge: Option<String>,
    /// List the earlier attempts
    #[arg(long)]
    archive: bool,
    #[command(flatten)]
    cycles: CycleFlags,
}

#[derive(Debug, Args)]
pub(super) struct ServeArgs {
    /// HOST:PORT, or a port on loopback
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8787")]
    listen: String,
    /// Run cycles on what is posted
    #[arg(long)]
    evolve: bool,
    #[command(flatten)]
    cycles: CycleFlags,
}

#[derive(Debug, Args)]
struct CycleFlags {
    /// How many causes to take up; an accepted child proposes the next change
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    cycles: u32,
    /// Let commits and pull requests quote reflections from other repositories
    #[arg(long)]
    allow_quotes: bool,
    /// The held-out tasks for the paired test [default: the base commit's evals/, and none for lessons]
    #[arg(long, value_name = "DIR")]
    suite: Option<PathBuf>,
    /// The most pairs of runs in the paired test
    #[arg(long, value_name = "N", default_value_t = 100)]
    judge_pairs: u32,
    /// The most that the paired test may cost [default: 20, where the price is known]
    #[arg(long, value_name = "USD", value_parser = dollars)]
    judge_cost: Option<f64>,
    #[command(flatten)]
    options: Options,
}

impl From<CycleFlags> for Evolve {
    fn from(CycleFlags { cycles, allow_quotes, suite, judge_pairs, judge_cost, options }: CycleFlags) -> Self {
        // A worker could read the tasks that judge its change.
        let options = Options { worker: Some(Options::NO_WORKER.into()), ..options };
        Self { options, cycles, allow_quotes, suite, mines: false, judge_pairs, judge_cost }
    }
}

pub(super) fn run(arguments: EvolveArgs, sessions: Sessions<'_>, output: Output) -> Result<u8> {
    let evolve = Evolve { mines: arguments.mine, ..arguments.cycles.into() };
    if arguments.archive {
        let attempts = Archive(sessions()?.home()?.archive()).attempts()?;
        let text = |paint| attempts.iter().map(|attempt| describe(attempt, paint)).collect::<Vec<_>>().join("\n");
        return output.result(&json!({"attempts": attempts}), text).map(|()| 0);
    }
    if arguments.lessons {
        return evolve::learn(&evolve, sessions)?
            .map_or_else(|| report(&[], NO_LESSON, output), |it| report_lessons(&it, output));
    }
    if arguments.watch {
        return evolve::watch(&evolve, sessions, &mut tell).map(|()| 0);
    }
    match arguments.judge {
        Some(revision) => report(&[evolve::judge_revision(&evolve, sessions, &revision)?], NO_CAUSE, output),
        None => report(&evolve::run(&evolve, sessions)?, NO_CAUSE, output),
    }
}

pub(super) fn serve(arguments: ServeArgs, sessions: Sessions<'_>) -> Result<u8> {
    let session = sessions()?;
    let mut evolve = Evolve::from(arguments.cycles);
    let server = Server::bind(&arguments.listen, &session.settings()?)?;
    if arguments.evolve {
        OwnSource::find(&session)?;
    }
    let address = server.listener.local_addr().context("listen")?;
    to_stderr(&format!("Listening on http://{address}\n"));
    if !address.ip().is_loopback() {
        to_stderr("warning: this is plain HTTP, so put a proxy with TLS in front of it\n");
    }
    let cancel = session.cancel.clone();
    let serving = std::thread::spawn(move || server.run(&cancel));
    // Nobody is there to approve, and the judge and the reader of the pull request still decide.
    evolve.options.yes = true;
    let ended = if arguments.evolve {
        evolve::watch(&evolve, sessions, &mut tell)
    } else {
        serving.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    };
    ended.or_else(|error| if error.kind() == ErrorKind::Interrupted { Ok(()) } else { Err(error) }).map(|()| 0)
}

fn tell(cycle: &Cycle) {
    to_stderr(&describe(&cycle.attempt, Paint::stderr()));
}

/// The status is that of the last cycle that made a branch, or else of the last.
fn report(cycles: &[Cycle], nothing: &str, output: Output) -> Result<u8> {
    let decisive = cycles
        .iter()
        .rfind(|cycle| !matches!(cycle.attempt.verdict, Verdict::Rejected | Verdict::Unfinished))
        .or(cycles.last());
    let status = decisive.map_or(Status::NoChange, |cycle| match cycle.attempt.verdict {
        Verdict::Accepted => Status::Verified,
        Verdict::Unmeasured => Status::NeedsReview,
        Verdict::Rejected | Verdict::Unfinished => Status::Failed,
        Verdict::Pending => cycle.outcome.as_ref().map_or(Status::Error, |outcome| outcome.status),
    });
    let outcome = decisive.and_then(|cycle| cycle.outcome.as_ref());
    let mut object = outcome.map_or_else(
        || json!({"summary": decisive.map_or(nothing, |cycle| &cycle.attempt.why)}),
        |outcome| json!(outcome),
    );
    object["status"] = json!(status);
    object["attempts"] = cycles.iter().map(|cycle| json!(cycle.attempt)).collect();
    let text = |paint| {
        let attempts: String = cycles.iter().map(|cycle| format!("\n{}", describe(&cycle.attempt, paint))).collect();
        match (decisive, outcome) {
            (None, _) => format!("{nothing}\n"),
            (Some(cycle), Some(outcome)) if !cycle.is_settled() => {
                format!("{attempts}\n{}\n`agent evolve` takes it up again.\n", summary::ending(outcome, paint))
            }
            _ => attempts,
        }
    };
    if output.json {
        to_stderr(&text(Paint::stderr()));
    }
    output.result(&object, text).map(|()| status.exit_code())
}

fn describe(attempt: &Attempt, paint: Paint) -> String {
    let verdict = json!(attempt.verdict);
    let mut text =
        paint.block("", STRONG, &format!("Attempt {}: {}", attempt.id, verdict.as_str().unwrap_or_default()));
    text += &paint.block("  ", PLAIN, attempt.why.trim_end());
    text += &figures(&attempt.table, ["parent", "child"], paint);
    let facts = [
        ("cause", Some(&attempt.cause)),
        ("after", attempt.after.as_ref()),
        ("branch", attempt.branch.as_ref()),
        ("PR", attempt.pr.as_ref()),
        ("run", attempt.run.as_ref()),
    ];
    let known = facts.into_iter().filter_map(|(label, value)| Some((label, value.filter(|value| !value.is_empty())?)));
    text + &known.map(|(label, value)| paint.field(label, value)).collect::<String>()
}

fn figures(table: &[Row], [first, second]: [&str; 2], paint: Paint) -> String {
    let line = |row: &Row| format!("{}: {first} {}, {second} {}", row.what, row.parent, row.child);
    table.iter().map(|row| paint.block("  ", PLAIN, &line(row))).collect()
}

fn report_lessons(Learnt { outcome, round }: &Learnt, output: Output) -> Result<u8> {
    let paint = Paint::stderr();
    let mut text = String::new();
    for lesson in &round.lessons {
        let names: Vec<_> = lesson.sources.iter().map(|source| &source.name).collect();
        text += &paint.field("lesson", &format!("{}\nfrom {}", lesson.text, list(&names, 4)));
    }
    text.extend(round.dropped.iter().map(|dropped| paint.field("dropped", &dropped.text)));
    if !round.measure.is_empty() {
        text += &(paint.field("measure", &round.measure) + &figures(&round.table, ["without", "with"], paint));
    }
    if !text.is_empty() {
        to_stderr(&format!("\n{text}"));
    }
    let Round { lessons, dropped, measure, table, .. } = round;
    let more = json!({"lessons": lessons, "dropped": dropped, "measure": measure, "table": table});
    summary::print_with(outcome, more, None, output).map(|()| outcome.status.exit_code())
}
