//! One GitHub Actions event, in one job or in stages, so that the model never shares a job with a write token.

mod adopt;
mod annotations;
mod audit;
mod bundle;
mod event;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzzing;
mod handled;
mod issue_text;
mod job;
mod report;
mod repository;
mod verify;

use std::path::PathBuf;

use crate::config::Home;
use crate::git::{Repo, Store};
use crate::github::GitHub;
use crate::journal::{Runs, State};
use crate::task::{self, Request, Session};
use crate::types::{Bounds, Error, Event as Progress, Options, Outcome, Result, RunId, Status};
pub(crate) use annotations::Annotation;
use bundle::Finished;
use event::Event;
pub(crate) use handled::Handled;
use job::{Declined, Job};
use repository::repository_url;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Stage {
    /// Check permission, and post the progress comment
    Check,
    /// Do the work and leave a bundle; nothing is written to GitHub
    Work,
    /// Publish the bundle; nothing from the repository is run
    Publish,
    /// End a progress comment that a failed or cancelled job left as it was
    Close,
    /// Prove anyone's pull request, merged into its base; it needs no model and writes nothing to GitHub
    Verify,
}

pub(crate) struct Action {
    /// With none, all of them.
    pub stage: Option<Stage>,
    pub bundle: Option<PathBuf>,
    pub label: String,
    /// The one by which a maintainer accepts a pull request's test edits.
    pub test_edits_label: String,
    pub most_repairs: u32,
    pub options: Options,
}

impl Action {
    pub fn handle(self, mut session: Session) -> Result<Handled> {
        if self.stage == Some(Stage::Verify) {
            return verify::handle(&session, &self.test_edits_label, self.options);
        }
        session.restrictions.bounds = Some(bounds());
        session.restrictions.posts_a_reply = true;
        // A question goes to the issue.
        session.answerer = None;
        let env = session.env.clone();
        let own_bundle = if self.is_last_stage() { None } else { self.bundle.as_deref() };
        let leave = |why: &str| own_bundle.map_or(Ok(()), |folder| bundle::write_empty(folder, why));
        leave("the work stage was stopped before it ended")?;
        let admission = self.admit(&session).inspect_err(|error| {
            let _ = leave(&error.to_string()).and(report::outcome_outputs(Err(error), None, &env));
        });
        let (github, job) = match admission? {
            Ok(admitted) => admitted,
            Err(why) => {
                leave(&why)?;
                return report::outputs(&[("proceed", "false"), ("status", "skipped")], &env)
                    .map(|()| Handled::Skipped(why));
            }
        };
        let observer = session.observer.clone();
        // A comment that cannot be posted is no reason to lose the work, or its outcome.
        let warn = |posted: Result<()>| {
            if let Err(error) = posted {
                observer.see(Progress::Warning(&error.to_string()));
            }
        };
        if matches!(self.stage, None | Some(Stage::Check)) {
            match job.comment(&github, &report::started(&env)) {
                // These comments are how repairs are counted, so without one there would be no end to them.
                Err(error) if job.is_repair() => {
                    leave(&error.to_string())?;
                    report::outputs(&[("proceed", "false"), ("status", "error")], &env)?;
                    return Err(error);
                }
                posted => warn(posted),
            }
        }
        report::outputs(&[("proceed", "true")], &env)?;
        let result = match (self.stage, &self.bundle) {
            (Some(Stage::Check), _) => return Ok(Handled::Admitted),
            (Some(Stage::Publish), Some(folder)) => {
                bundle::read(folder).and_then(|run| self.publish(session, &job, run))
            }
            _ => self.work(session, &github, &job).inspect_err(|error| _ = leave(&error.to_string())),
        };
        if self.stage != Some(Stage::Work) {
            let posted = job.comment(&github, &report::ended(&result, job.pull.as_ref(), &env));
            warn(posted.and_then(|()| report::outputs(&[("reported", "true")], &env)));
        }
        report::summarise(&result, job.pull.as_ref(), &env)?;
        report::outcome_outputs(result.as_ref().map(|run| &run.outcome), job.pull.as_ref(), &env)?;
        result.map(|run| Handled::Ran(Box::new(run.outcome)))
    }

    fn admit(&self, session: &Session) -> Result<Result<(GitHub, Job), String>> {
        let Some(event) = Event::read(&session.env, &self.label)? else {
            return Ok(Err("the event is not one for the agent".into()));
        };
        // It has its own way to stop, so that an interrupted run can still say so.
        let github = GitHub::connect(&repository_url(session)?, &session.env, &Default::default())?;
        let admission = match self.stage {
            Some(Stage::Close) => Ok(Err(Declined { why: "the run is over".into(), thread: None })),
            _ => Job::admit(&event, &github, self.most_repairs),
        };
        let (thread, last_words) = match &admission {
            Ok(Ok(_)) => (None, String::new()),
            Ok(Err(_)) if self.stage == Some(Stage::Close) => (event.thread(), report::unreported(&session.env)),
            Ok(Err(Declined { why, thread })) => (thread.or(event.thread()), report::overtaken(why, &session.env)),
            Err(error) => (event.thread(), report::ended(&Err(error.clone()), None, &session.env)),
        };
        let ended = match thread {
            Some(thread) if self.is_last_stage() => report::end_progress(&github, thread, &event.mark(), &last_words),
            _ => Ok(()),
        };
        let admission = admission?;
        ended.map(|()| admission.map(|job| (github, job)).map_err(|declined| declined.why))
    }

    fn is_last_stage(&self) -> bool {
        matches!(self.stage, Some(Stage::Publish | Stage::Close))
    }

    fn options(&self, job: &Job) -> Options {
        let mut options = Options { yes: true, ..self.options.clone() };
        options.publishing.pr_follows = self.stage == Some(Stage::Work);
        options.publishing.pr = !options.publishing.pr_follows;
        options.checks.allow_test_edits |= job.allows_test_edits;
        if job.only_proves() {
            options.cross_check = false;
            options.tdd = false;
        }
        options
    }

    fn work(&self, session: Session, github: &GitHub, job: &Job) -> Result<Finished> {
        let home = session.home()?;
        if self.stage == Some(Stage::Work) {
            github.require_pulls_on()?;
        } else if session.settings_at(None, None, &self.options)?.worker.is_some() {
            return Err(Error::usage(
                "a worker runs outside the sandbox, where it could get at this job's write token",
                "give it a job of its own with `--stage work`; `agent init --github` writes such a workflow",
            ));
        }
        let request = Request::New(Box::new(job.briefed_assignment(github)?));
        let run = collect(&home, task::carry_out(session, request, self.options(job))?)?;
        if let Some(folder) = &self.bundle {
            bundle::write(folder, &run, &home.runs().join(&run.outcome.run))?;
        }
        Ok(run)
    }

    fn publish(&self, session: Session, job: &Job, run: Finished) -> Result<Finished> {
        let theirs = State::of(&run.entries)?;
        adopt::require_same_event(&theirs.start, job)?;
        if !matches!(run.outcome.status, Status::Verified | Status::NeedsReview) {
            return Ok(Finished { outcome: Outcome { branch: None, commit: None, pr: None, ..run.outcome }, ..run });
        }
        let home = session.home()?;
        collect(&home, adopt::adopt(session, &run, job.assignment(theirs.task()), self.options(job))?)
    }
}

fn bounds() -> Bounds {
    let why = "an Action's token may not push workflows, and they run with the repository's secrets. Say in your last \
               reply what a maintainer should change there.";
    Bounds { closed: vec![".github/workflows/**".into()], why: why.into(), ..Bounds::default() }
}

fn collect(home: &Home, outcome: Outcome) -> Result<Finished> {
    let entries = Runs(home.runs()).read(&RunId::new(&outcome.run))?;
    let state = State::of(&entries)?;
    let store = Store::open(Repo::discover(&state.start.repository, &Default::default())?, &home.objects())?;
    Ok(Finished { patch: store.patch(&state.start.start_tree, &state.candidate.tree)?, outcome, entries })
}
