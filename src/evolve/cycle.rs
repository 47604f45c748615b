//! One cycle: the pipeline's stages up to the commit, the judge, and then publishing or nothing.

use super::archive::{Archive, Attempt, Proposer, Verdict};
use super::arena::{Arena, Errand, Side, Voice};
use super::judge::{Judge, Ruling};
use super::proxy::Proxy;
use super::setting::{Evolve, Sessions, folders};
use super::{causes, lessons, words};
use crate::agent::Ending;
use crate::config::Settings;
use crate::git::Repo;
use crate::journal::Runs;
use crate::model;
use crate::publish::{Committed, last_words};
use crate::reflection::{Reflection, gather};
use crate::task::{self, Project, Request, Resumption, Run, Session};
use crate::types::text::{clip, count};
use crate::types::{
    CommitId, Error, ErrorKind, Event, Hole, Options, Outcome, Reason, Restrictions, Result, RunId, SandboxMode,
    Status, Work,
};

const MOST_SHOWN: usize = 3;
/// An attempt that is still pending after this many more tries stops holding up the other causes.
const MOST_RESUMED_FIRST: u32 = 3;
const HOLD: &str = "It gets a branch once `agent evolve` has judged it.";
const UNMEASURED: &str = "This change of prompt or strategy is unmeasured: nothing shows that it helps";

pub(crate) struct Cycle {
    pub attempt: Attempt,
    /// `None` if the proposal never became a run.
    pub outcome: Option<Outcome>,
}

impl Cycle {
    pub fn is_settled(&self) -> bool {
        self.attempt.verdict != Verdict::Pending
    }
}

/// As many cycles as are allowed, or as there is something to learn for.
pub(crate) fn run(evolve: &Evolve, sessions: Sessions<'_>) -> Result<Vec<Cycle>> {
    let mut round = Round::open(evolve, sessions)?;
    // Found out before a token is spent.
    evolve.suite.as_deref().map(crate::eval::load).transpose()?;
    let _lock = Archive(round.settings.home.archive()).lock()?;
    let mut cycles: Vec<Cycle> = Vec::new();
    while cycles.len() < evolve.cycles as usize && cycles.last().is_none_or(Cycle::is_settled) {
        let Some(cycle) = round.play()? else { break };
        if cycle.attempt.verdict == Verdict::Accepted {
            round.forebear = Some(cycle.attempt.clone());
        }
        cycles.push(cycle);
    }
    Ok(cycles)
}

/// Judges a child that exists already. Nothing is archived or published.
pub(crate) fn judge_revision(evolve: &Evolve, sessions: Sessions<'_>, revision: &str) -> Result<Cycle> {
    let round = Round::open(evolve, sessions)?;
    let mut options = evolve.options.clone();
    options.checks.skips_unpinned = true;
    let outcome = task::verify(&round.session, Some(revision), None, &options)?;
    let Ruling { verdict, why, table } = round.judge(&outcome, &[], true)?;
    let blank = Attempt::new(String::new(), Vec::new(), Proposer::Poster, None);
    let attempt = Attempt { parent: Some(outcome.base), child: outcome.commit, verdict, why, table, ..blank };
    Ok(Cycle { attempt, outcome: None })
}

/// What the steps of a cycle share.
struct Round<'a> {
    evolve: &'a Evolve,
    sessions: Sessions<'a>,
    session: Session,
    repo: Repo,
    settings: Settings,
    /// The accepted attempt that this cycle builds on.
    forebear: Option<Attempt>,
}

impl<'a> Round<'a> {
    fn open(evolve: &'a Evolve, sessions: Sessions<'a>) -> Result<Self> {
        let (session, repo) = evolve.own_repository(sessions)?;
        let settings = session.settings_at(Some(&repo), Some("HEAD"), &evolve.options)?;
        if !matches!(settings.sandbox.mode, SandboxMode::Auto | SandboxMode::Partial) {
            return Err(Error::usage(
                "a child is judged only in the system's sandbox",
                "leave `sandbox.mode` and AGENT_SANDBOX at auto",
            ));
        }
        Ok(Self { evolve, sessions, session, repo, settings, forebear: None })
    }

    /// `None` if there is nothing to learn.
    fn play(&self) -> Result<Option<Cycle>> {
        let archive = Archive(self.settings.home.archive());
        let observer = &*self.session.observer;
        let all = gather(&folders(&self.settings, &self.repo), observer);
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
            attempt = Attempt::new(cause.words, ids, Proposer::Judge, self.forebear.as_ref().map(|one| one.id.clone()));
            let reflections = shown(&attempt);
            self.propose(&mut attempt, &reflections, diff)?
        };
        let mut outcome = None;
        match proposal {
            Ok(run) => {
                let reflections = shown(&attempt);
                outcome = Some(self.carry_out(run, &mut attempt, &reflections, &archive)?);
            }
            Err(why) => {
                attempt.verdict = Verdict::Rejected;
                attempt.why = why;
            }
        }
        archive.keep(&attempt)?;
        Ok(Some(Cycle { attempt, outcome }))
    }

    fn options(&self) -> Options {
        let base = self.forebear.as_ref().and_then(|attempt| attempt.branch.clone());
        Options { base: base.or(self.evolve.options.base.clone()), ..self.evolve.options.clone() }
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
    ) -> Result<Result<Run, String>> {
        let text = words::task(attempt, reflections);
        let work = if let Some(diff) = diff {
            attempt.proposer = Proposer::Poster;
            Work::Diff { bytes: diff.into() }
        } else if let Some(patch) = self.ask_the_child(&text)? {
            attempt.proposer = Proposer::Child;
            match patch {
                Ok(bytes) => Work::Diff { bytes },
                Err(foul) => return Ok(Err(foul)),
            }
        } else {
            Work::Task { text }
        };
        if let Work::Diff { .. } = work {
            let Project { store, base, .. } = Project::find(&self.session, &self.options())?;
            match task::applied_diff(&store, &store.tree_of(&base)?, &work) {
                Err(unfit) if unfit.kind() == ErrorKind::Usage => return Ok(Err(unfit.to_string())),
                tree => tree?,
            };
        }
        let mut session = self.fresh_session()?;
        session.restrictions.hold = Some(HOLD.into());
        let are_own = !reflections.is_empty() && reflections.iter().all(|one| lessons::is_about(one, &self.repo));
        if !are_own && !self.evolve.allow_quotes {
            session.restrictions.subject = Some("Mend a fault that reflections showed".into());
        }
        task::prepare(session, Request::new(work), self.options()).map(Ok)
    }

    /// What the last cycle's child proposes. `None` in a first cycle, or where a child cannot be lent the model.
    fn ask_the_child(&self, text: &str) -> Result<Option<Result<Vec<u8>, String>>> {
        let Some(commit) = self.forebear.as_ref().and_then(|attempt| attempt.child.as_deref()) else { return Ok(None) };
        let session = &self.session;
        let options = self.options();
        let arena = Arena::new(session, &self.settings.evolve)?;
        let workspace = Project::find(session, &options)?.workspace(session)?;
        if !workspace.reaches_ports() {
            session.observer.see(Event::Warning(
                "Without user namespaces a child cannot be lent the model, so the judge proposes.",
            ));
            return Ok(None);
        }
        let binary = match arena.build(&workspace, &CommitId::new(commit), Side::Child)? {
            Ok(binary) => binary,
            Err(foul) => return Ok(Some(Err(foul))),
        };
        let setup = workspace.rules.setup.clone();
        drop(workspace);
        let model = model::connect(self.settings.model.as_deref(), &self.settings, &(), &session.cancel)?;
        let proxy = Proxy::start(model, options.limits.max_cost, options.limits.cost(), &session.cancel)?;
        session.observer.see(Event::Note("The accepted child proposes the next change"));
        let errand = Errand {
            text,
            test: options.checks.test.as_deref(),
            setup: setup.as_deref(),
            steps: options.limits.steps(),
            voice: Voice::Live(&proxy),
        };
        arena.send(session, &options, &binary, &errand).map(Some)
    }

    fn resume(&self, attempt: &Attempt) -> Result<Run> {
        let given = &self.evolve.options;
        let mut options = Options { yes: given.yes, ..Options::default() };
        options.models.model.clone_from(&given.models.model);
        options.models.effort.clone_from(&given.models.effort);
        options.limits.max_steps = given.limits.max_steps;
        options.limits.max_cost = given.limits.max_cost;
        options.publishing.pr = given.publishing.pr;
        options.publishing.push = given.publishing.push;
        let resumption = Resumption { run: attempt.run.clone(), ..Resumption::default() };
        let mut run = task::prepare(self.fresh_session()?, Request::Resume(resumption), options)?;
        // It passed the judge, and publishing failed. It is judged anew.
        if run.journal.state().restrictions.hold.is_none() {
            restrict(&mut run, Some(HOLD), Vec::new(), None)?;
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
        let (commit, report) =
            match task::best_attempt(&mut run, task::work_and_prove).and_then(|proof| run.commit(proof)) {
                Ok(commit) => {
                    let report = commit.report().clone();
                    (Some(commit), Ok(report))
                }
                Err(ending) => (None, Err(ending)),
            };
        let outcome = task::end(&mut run, report)?;
        attempt.run = Some(outcome.run.clone());
        attempt.parent = Some(outcome.base.clone());
        attempt.child.clone_from(&outcome.commit);
        archive.keep(attempt)?;
        if matches!(outcome.status, Status::Waiting | Status::Error | Status::Interrupted) {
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

        let explanation = &last_words::plain(state);
        let body = words::pull_request(attempt, if may_quote { Some(explanation) } else { None });
        let holes = if verdict == Verdict::Unmeasured {
            vec![Hole::new(Reason::Unmeasured, UNMEASURED, Vec::new())]
        } else {
            Vec::new()
        };
        let commit = holes.iter().cloned().fold(commit, Committed::with_hole);
        let published =
            restrict(&mut run, None, holes, Some(body)).map_err(Ending::from).and_then(|()| run.publish(&commit));
        let published = task::end(&mut run, published)?;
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
        let arena = &Arena::new(&self.session, &project.settings.evolve)?;
        Judge { evolve: self.evolve, settings: &self.settings, arena, workspace, reflections, may_quote }.rule(outcome)
    }
}

/// Journals what the judge lays down, so that `agent resume` keeps to it too.
fn restrict(run: &mut Run, hold: Option<&str>, holes: Vec<Hole>, body: Option<String>) -> Result<()> {
    let state = run.journal.state();
    let restrictions = Restrictions { hold: hold.map(Into::into), holes, ..state.restrictions.clone() };
    let mut options = state.options.clone();
    options.publishing.body = body;
    run.journal.resume(&options, &restrictions)
}
