//! A run that has begun. From here on every way out is an outcome, and the journal can take it up again.

use std::sync::Arc;
use std::time::Duration;

use super::{Session, attempts, ready_made};
use crate::agent::{Agent, Ending};
use crate::config::Settings;
use crate::gate::{Approvals, Gate};
use crate::git::{Store, remove};
use crate::journal::{Journal, Record, State, require_disk_space};
use crate::model::{self, Model};
use crate::proof::{Prover, Terms};
use crate::publish::Destination;
use crate::types::{Cancel, Context, Decision, Error, ErrorKind, Event, Judging, Outcome, Reason, Result, Status};
use crate::workspace::{Containment, Workspace};
use crate::{tools, trace};

pub(super) struct Run {
    pub session: Session,
    /// `None` for a ready-made change.
    pub model: Option<Box<dyn Model>>,
    pub settings: Settings,
    pub store: Arc<Store>,
    pub journal: Journal,
    pub destination: Option<Destination>,
    pub _dirt: Option<super::screening::DirtCheck>,
}

impl Run {
    pub fn finish(mut self, decision: Option<Decision>) -> Result<Outcome> {
        let start = &self.journal.state().start;
        let from = start.base_branch.as_deref().unwrap_or(&start.base);
        let model = self.model.as_ref().map(|model| format!(", with {}", model.name())).unwrap_or_default();
        self.session.observer.see(Event::Note(&format!("Run {} from {from}{model}", start.run)));
        let ending = self.work_within_limits(decision);
        self.end(ending)
    }

    pub fn end(&mut self, ending: Result<Ending>) -> Result<Outcome> {
        let outcome = match ending.and_then(|ending| self.conclude(ending)) {
            Ok(outcome) => outcome,
            Err(error) if error.kind() == ErrorKind::Interrupted => {
                self.outcome(Status::Interrupted, "Interrupted. The work is kept.".into())
            }
            Err(error) if error.kind() == ErrorKind::Usage && self.has_done_nothing() => {
                return remove(self.journal.folder()).context("remove the empty run").and(Err(error));
            }
            // Git does not always say that the disk is full.
            Err(error) => match require_disk_space(&[self.journal.folder(), &self.settings.home.checkouts()]) {
                Err(full) if !error.to_string().contains(" is full") => {
                    self.outcome(Status::Error, format!("{error}\n{full}"))
                }
                _ => self.outcome(Status::Error, error.to_string()),
            },
        };
        Ok(self.close(outcome))
    }

    pub fn close(&mut self, outcome: Outcome) -> Outcome {
        if let Err(error) = self.journal.record(Record::Finished(Box::new(outcome.clone()))) {
            self.session.observer.see(Event::Warning(&error.to_string()));
        } else {
            trace::export(self.journal.folder(), &self.settings.env, &*self.session.observer, &self.session.cancel);
        }
        outcome
    }

    fn has_done_nothing(&self) -> bool {
        let state = self.journal.state();
        !state.is_resumed && state.steps == 0 && state.tree == state.start.start_tree
    }

    fn work_within_limits(&mut self, decision: Option<Decision>) -> Result<Ending> {
        let State { options, worked, .. } = self.journal.state();
        let limit = options.max_seconds;
        let timed =
            self.session.cancel.within(limit.map(|seconds| Duration::from_secs(seconds).saturating_sub(*worked)));
        match (self.make_attempts(decision, &timed), limit) {
            (Err(error), Some(limit))
                if error.kind() == ErrorKind::Interrupted && !self.session.cancel.is_cancelled() =>
            {
                let ending = Ending::Failed {
                    reason: Some(Reason::TimeLimit),
                    why: format!("The limit of {limit} s was reached."),
                };
                // No time is left to prove the best attempt again, but it is the one to keep.
                if let Some(choice) = attempts::next(self.journal.state(), &self.store, &ending)? {
                    self.journal.record(choice)?;
                }
                Ok(ending)
            }
            (result, _) => result,
        }
    }

    fn make_attempts(&mut self, mut decision: Option<Decision>, cancel: &Cancel) -> Result<Ending> {
        let escalate = self.journal.state().options.escalate.as_deref();
        let mut stronger = escalate.map(|name| model::connect(Some(name), &self.settings, &(), cancel)).transpose()?;
        loop {
            let attempt = self.journal.state().attempt();
            if attempt > 1 && !self.journal.state().is_settled {
                self.model = stronger.take().or(self.model.take());
                let name = self.model.as_ref().map(|model| model.name()).unwrap_or_default();
                self.session.observer.see(Event::Note(&format!("Attempt {attempt}, from the base, with {name}")));
            }
            let ending = self.work(decision.take(), cancel)?;
            match attempts::next(self.journal.state(), &self.store, &ending)? {
                Some(record) => self.journal.record(record)?,
                None => return Ok(ending),
            }
        }
    }

    pub fn lease(&self, containment: &Arc<Containment>) -> Result<Workspace> {
        let (start, checkouts) = (&self.journal.state().start, self.settings.home.checkouts());
        Workspace::lease(
            Arc::clone(&self.store),
            &checkouts,
            &start.base,
            &start.rules,
            containment,
            &self.session.observer,
        )
    }

    fn work(&mut self, decision: Option<Decision>, cancel: &Cancel) -> Result<Ending> {
        match self.model {
            Some(_) => self.with_agent(decision, cancel, |agent| agent.work()),
            None => self
                .with_gates(decision, cancel, |run, _, gate, prover| ready_made::work(&mut run.journal, gate, prover)),
        }
    }

    pub fn with_agent<T>(
        &mut self,
        decision: Option<Decision>,
        cancel: &Cancel,
        act: impl FnOnce(&mut Agent<'_, '_>) -> Result<T>,
    ) -> Result<T> {
        let has_limit = self.journal.state().options.max_cost.is_some();
        if let Some(model) = self.model.as_ref().filter(|model| has_limit && !model.has_price()) {
            self.session.observer.see(Event::Warning(&format!(
                "--max-cost cannot be enforced: the price of {0} is unknown, unless its server reports costs. \
                 Give it under [models.\"{0}\"] in config.toml.",
                model.name()
            )));
        }
        self.with_gates(decision, cancel, |run, workspace, gate, prover| {
            let approver = gate.approvals.approver.as_mut().filter(|_| !run.journal.state().options.yes);
            let servers = run.session.start_servers(workspace, &run.settings, approver, cancel)?;
            let model = run.model.as_deref_mut().ok_or_else(|| Error::outside("this run has no model"))?;
            let (journal, observer) = (&mut run.journal, &*run.session.observer);
            act(&mut Agent {
                settings: &run.settings,
                journal,
                model,
                gate,
                prover,
                tools: tools::specs().into_iter().chain(servers.specs()).collect(),
                servers: &servers,
                observer,
                cancel,
            })
        })
    }

    /// Opens the checkouts for as long as `act` takes.
    fn with_gates<T>(
        &mut self,
        decision: Option<Decision>,
        cancel: &Cancel,
        act: impl FnOnce(&mut Self, &Workspace, &mut Gate<'_>, &mut Prover) -> Result<T>,
    ) -> Result<T> {
        let containment = self.session.contain(&self.settings, &self.store, self.journal.state().options.yes)?;
        let workspace = self.lease(&containment)?;
        let observer = &Arc::clone(&self.session.observer);
        let state = self.journal.state();
        let start = &state.start;
        let terms = Terms {
            rules: &start.rules,
            base_tree: start.judged_against(),
            allow_test_edits: state.options.allow_test_edits,
            will_commit: true,
            // The judge resumes a run that it has just seen proved.
            afresh: state.is_resumed && matches!(state.options.judging, None | Some(Judging::Awaited)),
            verdicts: self.settings.home.verdicts(),
        };
        let mut prover = Prover::new(&workspace, terms, Arc::clone(observer), cancel)?;
        if let Some(pull) = &start.follow_up
            && self.store.repo.has_peoples_commits(&start.base, &pull.commit)?
        {
            prover.hold_to(&start.start_tree);
        }
        if !state.options.plan {
            prover.start_baseline();
        }
        let mut approvals = Approvals::new(&workspace, start.rules.approval_hook.as_deref(), &**observer, cancel)?;
        approvals.approver = self.session.approver.take();
        approvals.all = state.options.yes;
        approvals.decided = state.pending.as_ref().map(|pending| pending.approval.clone()).zip(decision);
        let mut gate = Gate::open_unloaded(&workspace, &state.tree, approvals, cancel)?;
        gate.bounds = state.bounds();
        let result = act(self, &workspace, &mut gate, &mut prover);
        self.session.approver = gate.approvals.approver.take();
        result
    }
}
