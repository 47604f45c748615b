//! One cycle: the pipeline's stages up to the commit, the judge, and then publishing or nothing.

use super::archive::{Archive, Attempt, Proposer, Verdict};
use super::builds::{Builds, Job, Output, Replies, is_a_limit};
use super::judge::{Judge, Ruling};
use super::own_source::OwnSource;
use super::paired::Side;
use super::proxy::Proxy;
use super::setting::{Evolve, Sessions, folders, is_about};
use super::{causes, stages, words};
use crate::config::Settings;
use crate::git::Repo;
use crate::journal::Runs;
use crate::model;
use crate::publish::last_words;
use crate::reflection::{Reflection, gather};
use crate::task::{self, Project, Request, Run, Session};
use crate::types::text::{clip, count};
use crate::types::{CommitId, Error, ErrorKind, Event, Options, Outcome, Result, RunId, SandboxMode, Status, Work};

const MOST_SHOWN: usize = 3;
/// An attempt that is still pending after this many more tries stops holding up the other causes.
const MOST_RESUMED_FIRST: u32 = 3;
const HOLD: &str = "It gets a branch once `agent evolve` has judged it.";
const UNFINISHED: &str = "The proposer reached its own limit, so the cause stays open. --max-steps, --max-cost or a \
    stronger --model may get it further.";
const UNMEASURED: &str = "This change of prompt or strategy is unmeasured: nothing shows how it does on other tasks";

pub(crate) struct Cycle {
    pub attempt: Attempt,
    /// `None` if the proposal never became a run.
    pub outcome: Option<Outcome>,
}

impl Cycle {
    /// Whether the next cycle would take up something else.
    pub fn is_settled(&self) -> bool {
        !matches!(self.attempt.verdict, Verdict::Pending | Verdict::Unfinished)
    }
}

/// As many cycles as are allowed, or as there is something to learn for.
pub(crate) fn run(evolve: &Evolve, sessions: Sessions<'_>) -> Result<Vec<Cycle>> {
    let mut shared = Cycles::open(evolve, sessions)?;
    // Found out before a token is spent.
    if let Some(suite) = &evolve.suite {
        crate::eval::load(suite)?;
    }
    let _lock = Archive(shared.settings.home.archive()).lock()?;
    let mut cycles: Vec<Cycle> = Vec::new();
    while cycles.len() < evolve.cycles as usize && cycles.last().is_none_or(|it| it.attempt.verdict != Verdict::Pending)
    {
        let Some(cycle) = shared.next_cycle()? else { break };
        if cycle.attempt.verdict == Verdict::Unfinished {
            shared.put_off.extend_from_slice(&cycle.attempt.reflections);
        }
        if cycle.attempt.verdict == Verdict::Accepted {
            shared.accepted = Some(cycle.attempt.clone());
        }
        cycles.push(cycle);
    }
    Ok(cycles)
}

/// Judges a child that exists already. Nothing is archived or published.
pub(crate) fn judge_revision(evolve: &Evolve, sessions: Sessions<'_>, revision: &str) -> Result<Cycle> {
    let shared = Cycles::open(evolve, sessions)?;
    let mut options = evolve.options.clone();
    options.checks.skips_unpinned = true;
    let outcome = task::verify(&shared.session, Some(revision), None, &options)?;
    let Ruling { verdict, why, table } = shared.judge(&outcome, &[], true)?;
    let blank = Attempt::new(String::new(), Vec::new(), Proposer::Poster, None);
    let attempt = Attempt { parent: Some(outcome.base), child: outcome.commit, verdict, why, table, ..blank };
    Ok(Cycle { attempt, outcome: None })
}

/// What the cycles of one command share.
struct Cycles<'a> {
    evolve: &'a Evolve,
    sessions: Sessions<'a>,
    session: Session,
    repo: Repo,
    settings: Settings,
    /// The base, where that is not `HEAD` and no flag names it.
    own_commit: Option<String>,
    /// The accepted attempt that this cycle builds on.
    accepted: Option<Attempt>,
    /// The reflections whose proposer has just reached the limits that it would have again.
    put_off: Vec<String>,
}

impl<'a> Cycles<'a> {
    fn open(evolve: &'a Evolve, sessions: Sessions<'a>) -> Result<Self> {
        let session = sessions()?;
        let OwnSource { repo, base } = OwnSource::find(&session)?;
        let session = evolve.inside(&repo, session);
        let settings = session.settings_at(Some(&repo), Some("HEAD"), &evolve.options)?;
        if !matches!(settings.sandbox.mode, SandboxMode::Auto | SandboxMode::Partial) {
            return Err(Error::usage(
                "a child is judged only in the system's sandbox",
                "leave `sandbox.mode` and AGENT_SANDBOX at auto",
            ));
        }
        Ok(Self { evolve, sessions, session, repo, settings, own_commit: base, accepted: None, put_off: Vec::new() })
    }

    /// `None` if there is nothing to learn.
    fn next_cycle(&self) -> Result<Option<Cycle>> {
        let archive = Archive(self.settings.home.archive());
        let observer = &*self.session.observer;
        let mut all = gather(&folders(&self.settings, &self.repo), observer);
        all.retain(|reflection| !self.put_off.contains(&reflection.id));
        let runs = task::runs_in(&Runs(self.settings.home.runs()), &self.repo);
        let mut known = archive.attempts()?;
        known.retain(|one| {
            one.verdict != Verdict::Pending || one.run.as_ref().is_some_and(|run| runs.contains(&RunId::new(run)))
        });
        let fresh = causes::choose(all.clone(), &known);
        let pending = known.into_iter().filter(|one| one.verdict == Verdict::Pending).min_by_key(|one| one.resumed);
        let pending = pending.filter(|attempt| attempt.resumed < MOST_RESUMED_FIRST || fresh.is_none());
        let shown = |attempt: &Attempt| -> Vec<Reflection> {
            all.iter().filter(|one| attempt.reflections.contains(&one.id)).take(MOST_SHOWN).cloned().collect()
        };
        let mut attempt;
        let proposal = if let Some(pending) = pending {
            attempt = Attempt { resumed: pending.resumed + 1, ..pending };
            archive.keep(&attempt)?;
            Ok(self.resume(&attempt)?)
        } else {
            let Some((cause, diff)) = fresh else { return Ok(None) };
            let source = count(cause.reflections.len(), "reflection");
            observer.see(Event::Note(&format!("From {source}: {}", cause.words)));
            let ids = cause.reflections.iter().map(|reflection| reflection.id.clone()).collect();
            attempt = Attempt::new(cause.words, ids, Proposer::Judge, self.accepted.as_ref().map(|one| one.id.clone()));
            let reflections = shown(&attempt);
            self.propose(&mut attempt, &reflections, diff)?
        };
        let mut outcome = None;
        match proposal {
            Ok(run) => {
                let reflections = shown(&attempt);
                outcome = Some(self.carry_out(run, &mut attempt, &reflections, &archive)?);
            }
            Err((verdict, why)) => {
                attempt.verdict = verdict;
                attempt.why = why;
            }
        }
        archive.keep(&attempt)?;
        Ok(Some(Cycle { attempt, outcome }))
    }

    fn options(&self) -> Options {
        let base = self.accepted.as_ref().and_then(|attempt| attempt.branch.clone());
        let base = base.or(self.evolve.options.base.clone()).or(self.own_commit.clone());
        Options { base, ..self.evolve.options.clone() }
    }

    fn fresh_session(&self) -> Result<Session> {
        Ok(self.evolve.inside(&self.repo, (self.sessions)()?))
    }

    /// The run of the proposal, or why there is none.
    fn propose(
        &self,
        attempt: &mut Attempt,
        reflections: &[Reflection],
        diff: Option<String>,
    ) -> Result<Result<Run, (Verdict, String)>> {
        let text = words::task(attempt, reflections);
        let work = if let Some(diff) = diff {
            attempt.proposer = Proposer::Poster;
            Work::Diff { bytes: diff.into() }
        } else if let Some(output) = self.proposal_of_child(&text)? {
            attempt.proposer = Proposer::Child;
            match output {
                Ok(output) if output.reached_a_limit => return Ok(Err((Verdict::Unfinished, UNFINISHED.into()))),
                Ok(output) => Work::Diff { bytes: output.patch },
                Err(failure) => return Ok(Err((Verdict::Rejected, failure))),
            }
        } else {
            Work::Task { text }
        };
        if let Work::Diff { .. } = work {
            let Project { store, base, .. } = Project::find(&self.session, &self.options())?;
            match task::applied_diff(&store, &store.tree_of(&base)?, &work) {
                Err(unfit) if unfit.kind() == ErrorKind::Usage => {
                    return Ok(Err((Verdict::Rejected, unfit.to_string())));
                }
                tree => tree?,
            };
        }
        let mut session = self.fresh_session()?;
        session.restrictions.hold = Some(HOLD.into());
        let are_own = !reflections.is_empty() && reflections.iter().all(|one| is_about(one, &self.repo));
        if !are_own && !self.evolve.allow_quotes {
            session.restrictions.subject = Some("Mend a fault that reflections showed".into());
        }
        task::prepare(session, Request::new(work), self.options()).map(Ok)
    }

    /// What the last cycle's child proposes. `None` in a first cycle, or where a child cannot be lent the model.
    fn proposal_of_child(&self, text: &str) -> Result<Option<Result<Output, String>>> {
        let Some(commit) = self.accepted.as_ref().and_then(|attempt| attempt.child.as_deref()) else {
            return Ok(None);
        };
        let session = &self.session;
        let options = self.options();
        let builds = Builds::new(session, &self.settings.evolve)?;
        let workspace = Project::find(session, &options)?.workspace(session)?;
        if !workspace.reaches_ports() {
            session.observer.see(Event::Warning(
                "Without user namespaces a child cannot be lent the model, so the judge proposes.",
            ));
            return Ok(None);
        }
        let binary = match builds.build(&workspace, &CommitId::new(commit), Side::Child)? {
            Ok(binary) => binary,
            Err(failure) => return Ok(Some(Err(failure))),
        };
        let has_setup = workspace.rules.setup.is_some();
        drop(workspace);
        let model = model::connect(self.settings.model.as_deref(), &self.settings, &(), &session.cancel)?;
        let proxy = Proxy::start(model, options.limits.max_cost, options.limits.cost(), &session.cancel)?;
        session.observer.see(Event::Note("The accepted child proposes the next change"));
        let job = Job { text, has_setup, steps: options.limits.steps(), replies: Replies::Live(&proxy) };
        builds.run(session, &options, &binary, &job).map(Some)
    }

    fn resume(&self, attempt: &Attempt) -> Result<Run> {
        let mut run = stages::resume(self.fresh_session()?, attempt.run.clone(), &self.evolve.options)?;
        // It passed the judge, and publishing failed. It is judged anew.
        if run.journal.state().restrictions.hold.is_none() {
            stages::restrict(&mut run, Some(HOLD), Vec::new(), None)?;
        }
        Ok(run)
    }

    /// Takes the proposal to its commit, judges that, and publishes one that passes.
    fn carry_out(
        &self,
        mut run: Run,
        attempt: &mut Attempt,
        reflections: &[Reflection],
        archive: &Archive,
    ) -> Result<Outcome> {
        let (commit, outcome) = stages::up_to_the_commit(&mut run)?;
        attempt.run = Some(outcome.run.clone());
        attempt.parent = Some(outcome.base.clone());
        attempt.child.clone_from(&outcome.commit);
        archive.keep(attempt)?;
        if matches!(outcome.status, Status::Waiting | Status::Error | Status::Interrupted) {
            return Ok(outcome);
        }
        if outcome.status == Status::Failed && is_a_limit(&outcome.reasons) {
            attempt.verdict = Verdict::Unfinished;
            attempt.why = UNFINISHED.into();
            return Ok(outcome);
        }

        let state = run.journal.state();
        let may_quote = state.restrictions.subject.is_none();
        let Ruling { verdict, why, table } = self.judge(&outcome, reflections, may_quote)?;
        let patch = run.project.store.patch(&state.start.base_tree, &state.candidate.tree)?;
        attempt.patch = clip(&String::from_utf8_lossy(&patch), 200_000).into_owned();
        attempt.why = why;
        attempt.table = table;
        let (Some(commit), Verdict::Accepted | Verdict::Unmeasured) = (commit, verdict) else {
            attempt.verdict = Verdict::Rejected;
            return Ok(Outcome { status: Status::Failed, commit: None, summary: attempt.why.clone(), ..outcome });
        };

        let explanation = &last_words::pull_request(state).unwrap_or_else(|| last_words::plain(state));
        let body = words::pull_request(attempt, if may_quote { Some(explanation) } else { None });
        let doubt = if verdict == Verdict::Unmeasured { Some(UNMEASURED) } else { None };
        let published = stages::publish(&mut run, commit, doubt, body)?;
        if matches!(published.status, Status::Verified | Status::NeedsReview) {
            attempt.verdict = verdict;
            attempt.branch.clone_from(&published.branch);
            attempt.pr = published.pr.as_ref().map(|pr| pr.url.clone());
        }
        Ok(published)
    }

    fn judge(&self, outcome: &Outcome, reflections: &[Reflection], may_quote: bool) -> Result<Ruling> {
        let project = Project::find(&self.session, &Options { base: Some(outcome.base.clone()), ..self.options() })?;
        let workspace = project.workspace(&self.session)?;
        let builds = &Builds::new(&self.session, &project.settings.evolve)?;
        Judge { evolve: self.evolve, settings: &self.settings, builds, workspace, reflections, may_quote }.rule(outcome)
    }
}
