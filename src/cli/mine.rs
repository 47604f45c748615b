//! `agent eval mine`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use serde_json::json;

use super::eval_report::{Bar, Line, one_line};
use super::output::Output;
use super::style::{DOUBTFUL, GOOD, PLAIN, Paint, STRONG};
use super::surroundings;
use crate::eval::Grading;
use crate::eval::mine::{History, Mined, Miner};
use crate::git::Repo;
use crate::types::text::{count, list, shell_word};
use crate::types::{Cancel, CheckOptions, Event, Observer, Options, Result, SandboxMode, SandboxOptions};

#[derive(Debug, Args)]
pub(super) struct MineArgs {
    /// The commits to look at, as `git log` takes them
    #[arg(default_value = "HEAD")]
    pub revisions: Vec<String>,
    /// The folder for the suite; tasks that it has already are kept
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// The test command [default: detected for each commit]
    #[arg(long, value_name = "CMD", value_parser = NonEmptyStringValueParser::new())]
    pub test: Option<String>,
    /// The command that installs what the tests need
    #[arg(long, value_name = "CMD")]
    pub setup: Option<String>,
    /// Stop at N tasks
    #[arg(long, value_name = "N", default_value = "50")]
    pub limit: NonZeroUsize,
    /// What contains the tests [default: auto]
    #[arg(long, value_name = "MODE")]
    pub sandbox: Option<SandboxMode>,
    /// Let the tests reach the network
    #[arg(long)]
    pub allow_network: bool,
}

pub(super) fn run(arguments: MineArgs, dir: &Path, cancel: &Cancel, output: Output) -> Result<u8> {
    let MineArgs { revisions, out, test, setup, limit, sandbox, allow_network } = arguments;
    let checks = CheckOptions { test, setup, ..CheckOptions::default() };
    let options = &Options { checks, sandbox: SandboxOptions { mode: sandbox, allow_network }, ..Options::default() };
    let repo = Repo::discover(dir, cancel)?;
    let env = &surroundings(dir)?.1.env;
    let history = History::read(&repo, &revisions, cancel)?;
    let progress = Progress(Bar::default());
    let miner = Miner { repo: &repo, out: &out, grader: Grading { env, options, cancel }, observer: &progress };
    progress.0.start(history.commits.len(), 0);
    let all = miner.mine(&history, limit.get(), |mined| progress.0.advance(line(mined)));
    progress.0.finish();
    let all = all?;
    let (tasks, skipped): (Vec<_>, Vec<_>) = all.iter().partition(|mined| mined.skipped.is_none());
    let object = json!({"out": out.to_string_lossy(), "tasks": tasks, "skipped": skipped});
    output.result(&object, |paint| mining(&all, &out, paint))?;
    Ok(u8::from(tasks.is_empty()))
}

/// Says which commit's tests are running, since that is where the time goes.
struct Progress(Bar);

impl Observer for Progress {
    fn see(&self, event: Event<'_>) {
        match event {
            Event::Note(commit) => self.0.print((PLAIN, "trying", commit.into())),
            other => self.0.see(other),
        }
    }
}

/// Most commits touch no test, so those are only counted at the end.
fn line(mined: &Mined) -> Option<Line> {
    match &mined.skipped {
        None if mined.flags.is_empty() => Some((GOOD, "task", mined.id.clone())),
        None => Some((DOUBTFUL, "flagged", format!("{}: {}", mined.id, mined.flags.join("; ")))),
        Some(why) if mined.was_tried => Some((PLAIN, "skipped", one_line(why))),
        Some(_) => None,
    }
}

fn mining(all: &[Mined], out: &Path, paint: Paint) -> String {
    let mut reasons = BTreeMap::new();
    for why in all.iter().filter_map(|mined| mined.skipped.as_deref()) {
        let kind = why.split(':').next().unwrap_or(why);
        reasons.entry(kind).or_insert((0, why)).0 += 1;
    }
    let tasks = all.iter().filter(|mined| mined.skipped.is_none()).count();
    let mut text = paint.block("", STRONG, &format!("{} from {}", count(tasks, "task"), count(all.len(), "commit")));
    let flagged: Vec<_> = all.iter().filter(|mined| !mined.flags.is_empty()).map(|mined| &mined.id).collect();
    if !flagged.is_empty() {
        let advice = format!("{} may be unfair; task.toml says why: {}", flagged.len(), list(&flagged, 3));
        text += &paint.field("Flagged", &advice);
    }
    for (number, example) in reasons.into_values() {
        text += &paint.field("Skipped", &format!("{number}: {}", one_line(example)));
    }
    let next = match tasks {
        0 => "a commit must change the code, and a test that fails before it and passes after it".into(),
        _ => format!("agent eval {}", shell_word(&out.to_string_lossy())),
    };
    text + &paint.field(if tasks == 0 { "Hint" } else { "Next" }, &next)
}
