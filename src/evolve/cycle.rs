//! One cycle: a proposal through the ordinary gates, the judge, and then a branch or nothing.

use super::archive::{Archive, Attempt, Proposer, Verdict};
use super::arena::{Arena, Errand, Side, Voice};
use super::judge::{Judge, Ruling};
use super::proxy::Proxy;
use super::{Cycle, Evolve, Sessions, causes, folders, lessons, words};
use crate::config::Settings;
use crate::git::Repo;
use crate::journal::{Runs, State};
use crate::model;
use crate::reflection::{Reflection, gather};
use crate::task::{Resumption, Session};
use crate::types::text::{clip, count};
use crate::types::{ErrorKind, Event, Judging, Options, Outcome, Result, Status, Work};

const MOST_SHOWN: usize = 3;
/// An attempt that is still pending after this many more tries stops holding up the other causes.
const MOST_RESUMED_FIRST: u32 = 3;

/// What the steps of one cycle share.
pub(super) struct Round<'a> {
    pub evolve: &'a Evolve,
    pub sessions: Sessions<'a>,
    pub session: &'a Session,
    pub repo: &'a Repo,
    pub settings: &'a Settings,
    /// The accepted attempt that this cycle builds on.
    pub forebear: Option<&'a Attempt>,
}

impl Round<'_> {
    /// `None` if there is nothing to learn.
    pub fn play(&self) -> Result<Option<Cycle>> {
        let (archive, observer) = (Archive(self.settings.home.archive()), &*self.session.observer);
        let (all, earlier) = (gather(&folders(self.settings, self.repo), observer), archive.attempts()?);
        let runs = Runs(self.settings.home.runs()).ids(Some(&self.repo.root));
        let can_go_on = |attempt: &Attempt| attempt.run.as_ref().is_some_and(|run| runs.contains(run));
        let known: Vec<_> =
            earlier.into_iter().filter(|one| one.verdict != Verdict::Pending || can_go_on(one)).collect();
        let fresh = causes::choose(all.clone(), &known);
        let pending = known.into_iter().filter(|one| one.verdict == Verdict::Pending).min_by_key(|one| one.resumed);
        let pending = pending.filter(|attempt| attempt.resumed < MOST_RESUMED_FIRST || fresh.is_none());
        let shown = |attempt: &Attempt| -> Vec<Reflection> {
            all.iter().filter(|one| attempt.reflections.contains(&one.id)).take(MOST_SHOWN).cloned().collect()
        };
        let (mut attempt, proposal) = if let Some(mut attempt) = pending {
            attempt.resumed += 1;
            archive.keep(&attempt)?;
            let outcome = self.resume(&attempt, Options::default())?;
            (attempt, Ok(outcome))
        } else {
            let Some((cause, diff)) = fresh else { return Ok(None) };
            observer.see(Event::Note(&format!(
                "From {}: {}",
                count(cause.reflections.len(), "reflection"),
                cause.words
            )));
            let ids = cause.reflections.iter().map(|reflection| reflection.id.clone()).collect();
            let mut attempt = Attempt::new(cause.words, ids, Proposer::Judge, self.forebear.map(|one| one.id.clone()));
            let reflections = shown(&attempt);
            let proposal = self.propose(&mut attempt, &reflections, diff)?;
            (attempt, proposal)
        };
        let outcome = match proposal {
            Ok(outcome) => {
                (attempt.run, attempt.parent) = (Some(outcome.run.clone()), Some(outcome.base.clone()));
                attempt.child.clone_from(&outcome.commit);
                archive.keep(&attempt)?;
                let reflections = shown(&attempt);
                Some(self.settle(&mut attempt, outcome, &reflections)?)
            }
            Err(why) => {
                (attempt.verdict, attempt.why) = (Verdict::Rejected, why);
                None
            }
        };
        archive.keep(&attempt)?;
        Ok(Some(Cycle { attempt, outcome }))
    }

    fn options(&self) -> Options {
        let base = self.forebear.and_then(|attempt| attempt.branch.clone()).or(self.evolve.options.base.clone());
        Options { base, ..self.evolve.run_options() }
    }

    fn fresh_session(&self) -> Result<Session> {
        Ok(self.evolve.inside(self.repo, (self.sessions)()?))
    }

    fn may_quote(&self, reflections: &[Reflection]) -> bool {
        self.evolve.allow_quotes
            || (!reflections.is_empty() && reflections.iter().all(|one| lessons::is_about(one, self.repo)))
    }

    /// The run of the proposal, or why there is none.
    fn propose(
        &self,
        attempt: &mut Attempt,
        reflections: &[Reflection],
        diff: Option<String>,
    ) -> Result<Result<Outcome, String>> {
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
        let options =
            Options { discreet: !self.may_quote(reflections), judging: Some(Judging::Awaited), ..self.options() };
        match self.fresh_session()?.start(work, options) {
            Err(error) if error.kind() == ErrorKind::Usage && error.to_string().starts_with("the diff ") => {
                Ok(Err(error.to_string()))
            }
            result => result.map(Ok),
        }
    }

    /// What the last cycle's child proposes. `None` in a first cycle, or where a child cannot be lent the model.
    fn ask_the_child(&self, text: &str) -> Result<Option<Result<Vec<u8>, String>>> {
        let Some(commit) = self.forebear.and_then(|attempt| attempt.child.as_deref()) else { return Ok(None) };
        let (session, options) = (self.session, self.options());
        let (arena, workspace) = (Arena::new(session, &self.settings.evolve)?, session.workspace(&options, |_| {})?);
        if !workspace.reaches_ports() {
            session.observer.see(Event::Warning(
                "Without user namespaces a child cannot be lent the model, so the judge proposes.",
            ));
            return Ok(None);
        }
        let binary = match arena.build(&workspace, commit, Side::Child)? {
            Ok(binary) => binary,
            Err(foul) => return Ok(Some(Err(foul))),
        };
        let setup = workspace.rules.setup.clone();
        drop(workspace);
        let model = model::connect(self.settings.model.as_deref(), self.settings, &(), &session.cancel)?;
        let proxy = Proxy::start(model, options.cost_limit(), &session.cancel)?;
        session.observer.see(Event::Note("The accepted child proposes the next change"));
        let errand = Errand {
            text,
            test: options.test.as_deref(),
            setup: setup.as_deref(),
            steps: options.step_limit(),
            voice: Voice::Live(&proxy),
        };
        arena.send(session, &options, &binary, &errand).map(Some)
    }

    fn resume(&self, attempt: &Attempt, more: Options) -> Result<Outcome> {
        let Options { yes, pr, push, model, max_steps, max_cost, .. } = self.evolve.options.clone();
        let resumption = Resumption { run: attempt.run.clone(), from: None, decision: None };
        self.fresh_session()?.resume(resumption, Options { yes, pr, push, model, max_steps, max_cost, ..more })
    }

    /// Judges the run's child, and publishes one that passes.
    fn settle(&self, attempt: &mut Attempt, outcome: Outcome, reflections: &[Reflection]) -> Result<Outcome> {
        if matches!(outcome.status, Status::Waiting | Status::Error | Status::Interrupted) {
            return Ok(outcome);
        }
        let state = State::of(&Runs(self.settings.home.runs()).read(&outcome.run)?)?;
        let may_quote = !state.options.discreet;
        let (Ruling { verdict, why, table }, patch) =
            self.judge(&outcome, reflections, may_quote, Some(&state.tree))?;
        (attempt.why, attempt.table, attempt.patch) = (why, table, patch);
        if verdict == Verdict::Rejected {
            attempt.verdict = verdict;
            return Ok(Outcome { status: Status::Failed, commit: None, summary: attempt.why.clone(), ..outcome });
        }
        let explanation = may_quote.then(|| state.last_words.last().map_or("", String::as_str));
        let judging = if verdict == Verdict::Accepted { Judging::Passed } else { Judging::Unmeasured };
        let more = Options {
            judging: Some(judging),
            body: Some(words::pull_request(attempt, explanation)),
            ..Options::default()
        };
        let published = self.resume(attempt, more)?;
        if matches!(published.status, Status::Verified | Status::NeedsReview) {
            (attempt.verdict, attempt.branch) = (verdict, published.branch.clone());
            attempt.pr = published.pr.as_ref().map(|pr| pr.url.clone());
        }
        Ok(published)
    }

    /// Also gives the patch up to `tree`, for the archive.
    pub fn judge(
        &self,
        outcome: &Outcome,
        reflections: &[Reflection],
        may_quote: bool,
        tree: Option<&str>,
    ) -> Result<(Ruling, String)> {
        let (options, mut policy) = (Options { base: Some(outcome.base.clone()), ..self.options() }, None);
        let workspace = self.session.workspace(&options, |settings| policy = Some(settings.evolve.clone()))?;
        let patch = tree.map(|tree| workspace.store.patch(&outcome.base, tree)).transpose()?.unwrap_or_default();
        let arena = &Arena::new(self.session, &policy.unwrap_or_default())?;
        let judge = Judge { evolve: self.evolve, settings: self.settings, arena, workspace, reflections, may_quote };
        Ok((judge.rule(outcome)?, clip(&String::from_utf8_lossy(&patch), 200_000).into_owned()))
    }
}
