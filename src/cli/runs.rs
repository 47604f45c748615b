//! `agent runs`: list, show and clean.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::json;

use super::args::{RunsAction, RunsArgs};
use super::branches::{self, MergedBranches};
use super::output::{Output, to_stderr};
use super::style::{self, FAINT, PLAIN, Paint};
use super::{story, surroundings};
use crate::config::Home;
use crate::git::{Repo, Store};
use crate::journal::{Entry, Runs, State};
use crate::task::{clean_caches, runs_in};
use crate::trace;
use crate::types::text::{count, headline};
use crate::types::{Cancel, Error, Outcome, Result, RunId, Status};

/// One run, as `--json` lists it.
#[derive(Default, Serialize)]
struct Listed {
    run: RunId,
    /// How it ended, or else `running`, `stopped` (its process died) or `unreadable`.
    status: String,
    task: Option<String>,
    started: Option<DateTime<Utc>>,
    repository: Option<PathBuf>,
    outcome: Option<Outcome>,
    error: Option<String>,
    /// Whether any of its attempts changed a file.
    #[serde(skip)]
    has_changes: bool,
}

impl Listed {
    fn of(runs: &Runs, id: &RunId, entries: &[Entry], state: &State) -> Self {
        let status = match &state.outcome {
            Some(outcome) => outcome.status.to_string(),
            None if runs.is_running(id) => "running".into(),
            None => "stopped".into(),
        };
        Self {
            run: id.clone(),
            status,
            task: Some(state.task().into()),
            started: entries.first().map(|entry| entry.at),
            repository: Some(state.start.repository.clone()),
            outcome: state.outcome.clone(),
            error: None,
            has_changes: entries
                .iter()
                .flat_map(|entry| entry.record.trees())
                .any(|tree| *tree != state.start.start_tree),
        }
    }

    /// One damaged journal does not hide the other runs.
    fn read(runs: &Runs, id: &RunId) -> Self {
        let listed = runs.read(id).and_then(|entries| Ok(Self::of(runs, id, &entries, &State::of(&entries)?)));
        listed.unwrap_or_else(|error| Self {
            run: id.clone(),
            status: "unreadable".into(),
            error: Some(error.to_string()),
            ..Self::default()
        })
    }

    /// Whether it has ended, and holds no work that is nowhere else.
    fn is_finished(&self) -> bool {
        self.outcome.as_ref().is_some_and(|outcome| match outcome.status {
            Status::Verified | Status::NeedsReview => outcome.branch.is_some(),
            Status::NoChange => true,
            Status::Failed => !self.has_changes,
            Status::Planned | Status::Waiting | Status::Blocked | Status::Error | Status::Interrupted => false,
        })
    }

    fn row(&self, with_repository: bool, paint: Paint) -> String {
        let style = self.outcome.as_ref().map_or(PLAIN, |outcome| style::of_status(outcome.status));
        let place = if with_repository { self.repository.as_deref().and_then(Path::file_name) } else { None };
        format!(
            "{}  {}  {}{}\n",
            paint.text(PLAIN, &self.run),
            paint.text(style, &format!("{:<12}", self.status)),
            place.map(|name| paint.text(FAINT, &format!("{}: ", name.display()))).unwrap_or_default(),
            paint.text(PLAIN, &headline(self.task.as_deref().or(self.error.as_deref()).unwrap_or_default(), 72)),
        )
    }
}

pub(super) fn run(arguments: RunsArgs, dir: &Path, output: Output) -> Result<()> {
    let (repo, settings) = surroundings(dir)?;
    let runs = Runs(settings.home.runs());
    let scope = if arguments.everywhere { None } else { repo.as_ref() };
    match arguments.action {
        None => list(&runs, scope, output),
        Some(RunsAction::Show { run, html: Some(file) }) => {
            write_page(&settings.home, &runs.find(&run)?, &file, output)
        }
        Some(RunsAction::Show { run, html: None }) => {
            show(&runs, &runs.find(&run)?, repo.as_ref().map(|repo| &*repo.root), output)
        }
        Some(RunsAction::Clean { all, branches }) => {
            // A run whose folder has gone may be another clone's.
            let made_in =
                |repo: &Repo| runs.ids_where(|start| start.is_some_and(|start| start.repository == repo.root));
            let ids = if arguments.everywhere { Some(runs.ids()) } else { scope.map(made_in) };
            let merged = repo.as_ref().map(|repo| branches::clean(&settings.home, repo, branches)).transpose()?;
            clean(&settings.home, ids, all, merged.unwrap_or_default(), output)
        }
    }
}

fn list(runs: &Runs, scope: Option<&Repo>, output: Output) -> Result<()> {
    let ids = scope.map_or_else(|| runs.ids(), |repo| runs_in(runs, repo));
    let listed: Vec<_> = ids.iter().map(|id| Listed::read(runs, id)).collect();
    if listed.is_empty() && !output.json {
        to_stderr(match scope {
            Some(_) => "No runs in this repository. `agent runs --everywhere` lists those of others.\n",
            None => "No runs yet. `agent demo` makes one.\n",
        });
    }
    output
        .result(&Listing { runs: &listed }, |paint| listed.iter().map(|run| run.row(scope.is_none(), paint)).collect())
}

#[derive(Serialize)]
struct Listing<'a> {
    runs: &'a [Listed],
}

#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    run: &'a Listed,
    journal: &'a [Entry],
}

fn show(runs: &Runs, id: &RunId, root: Option<&Path>, output: Output) -> Result<()> {
    let entries = runs.read(id)?;
    let state = State::of(&entries)?;
    let run = Listed::of(runs, id, &entries, &state);
    let elsewhere = Some(state.start.repository.as_path()).filter(|repository| Some(*repository) != root);
    output.result(&Shown { run: &run, journal: &entries }, |paint| {
        story::tell(&entries, &state, &run.status, elsewhere, paint)
    })
}

fn write_page(home: &Home, id: &RunId, file: &Path, output: Output) -> Result<()> {
    let runs = Runs(home.runs());
    let entries = runs.read(id)?;
    let state = State::of(&entries)?;
    let repo = Repo::discover(&state.start.repository, &Cancel::default());
    let store = repo.and_then(|repo| Store::open(repo, &home.objects())).ok();
    let page = trace::page(&entries, &state, &Listed::of(&runs, id, &entries, &state).status, store.as_ref())?;
    // The name may be that of a link or a pipe.
    let opened = File::options().write(true).create(true).truncate(true).mode(0o600).open(file);
    opened.and_then(|mut opened| opened.write_all(page.as_bytes())).map_err(|error| {
        Error::usage(format!("cannot write {}: {error}", file.display()), "give --html a file in a folder of yours")
    })?;
    let name = file.display().to_string();
    output.result(&json!({"run": id, "html": name}), |paint| paint.block("", PLAIN, &format!("Wrote {name}")))
}

/// `ids` is `None` outside a repository.
fn clean(home: &Home, ids: Option<Vec<RunId>>, all: bool, branches: MergedBranches, output: Output) -> Result<()> {
    let runs = Runs(home.runs());
    let may_go = |id: &RunId| !runs.is_running(id) && (all || Listed::read(&runs, id).is_finished());
    let (removed, kept): (Vec<_>, Vec<_>) = ids.iter().flatten().cloned().partition(may_go);
    removed.iter().try_for_each(|id| runs.remove(id))?;
    let mut text = format!("Removed {}.", count(removed.len(), "run"));
    if ids.is_none() {
        text += " This is no repository; --everywhere takes the runs of all.";
    }
    if !kept.is_empty() {
        let why =
            if all { "still running" } else { "unfinished or uncommitted; --all removes those that are not running" };
        text += &format!(" Kept {} ({why}).", kept.len());
    }
    if !clean_caches(home)? {
        text += " The code index and stored work stay, since another agent is running.";
    }
    let object = json!({"removed": removed, "kept": kept, "deleted_branches": branches.deleted, "merged_branches": branches.kept});
    output.result(&object, |paint| format!("{text}\n{}", paint.block("", PLAIN, &branches.words)))
}
