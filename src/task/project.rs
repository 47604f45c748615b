//! A repository at its base commit, with every setting resolved.

use std::sync::{Arc, OnceLock};

use super::Session;
use super::base::Base;
use crate::config::Settings;
use crate::gate::Policy;
use crate::git::{Beside, Repo, Store};
use crate::proof::{self, FinishedRuns, Prover, Terms};
use crate::types::{Cancel, CommitId, Event, Observer, Options, Result, TreeId};
use crate::workspace::{Containment, Lease, Workspace, programs_of_hooks, remember_secret_files, trim_idle};

pub(crate) struct Project {
    pub settings: Settings,
    pub store: Arc<Store>,
    pub base: CommitId,
    /// Of the user's checkout, when this was opened.
    pub beside: Beside,
    /// Whether another agent does the work. Nothing that it could have written is then believed.
    pub(super) has_worker: bool,
    /// Not with `--yes`.
    may_ask: bool,
    /// It is chosen once, so that nobody is asked twice.
    containment: OnceLock<Arc<Containment>>,
    finished_runs: FinishedRuns,
}

/// What a prover is wanted for.
pub(super) struct Purpose<'a> {
    pub base_tree: &'a TreeId,
    pub allow_test_edits: bool,
    /// The branch that a commit will get, as far as that is known. `None` if no commit follows.
    pub commit_to: Option<&'a str>,
}

impl Project {
    /// The one around `session`, at `options.base`.
    pub fn find(session: &Session, options: &Options) -> Result<Self> {
        let repo = session.repo()?;
        let base = Base::find(&repo, options.base.as_deref())?.commit;
        Self::open(session, repo, &base, options)
    }

    pub(super) fn open(session: &Session, repo: Repo, base: &CommitId, options: &Options) -> Result<Self> {
        let mut settings = session.settings_at(Some(&repo), Some(base), options)?;
        Policy::new(&settings.rules)?;
        settings.warnings.iter().for_each(|warning| session.observer.see(Event::Warning(warning)));
        settings.sandbox.hide(&session.hidden);
        settings.rules.withheld.clone_from(&session.restrictions.withheld);
        settings.rules.known_failures.extend_from_slice(&session.known_failures);
        if session.restrictions.excuses_old_failures {
            settings.rules.known_failures = vec!["*".into()];
        }
        if let Some(cache) = &session.cache {
            settings.home = settings.home.with_cache(cache.clone());
        }
        Ok(Self { may_ask: !options.yes, ..Self::with(settings, repo, base)? })
    }

    /// From here on, what the repository's secret files hold is hidden.
    pub(super) fn with(mut settings: Settings, repo: Repo, base: &CommitId) -> Result<Self> {
        settings.sandbox.programs.extend(programs_of_hooks(&repo));
        let store = Arc::new(Store::open(repo, &settings.home.objects())?);
        // A worker could have written there.
        let checkouts = if settings.worker.is_none() { Some(settings.home.checkouts()) } else { None };
        let beside = remember_secret_files(&store, base, checkouts.as_deref())?;
        Ok(Self {
            settings,
            store,
            base: base.clone(),
            beside,
            has_worker: false,
            may_ask: false,
            containment: OnceLock::new(),
            finished_runs: FinishedRuns::default(),
        })
    }

    /// Fills in a missing test command from the first of `trees` that shows one.
    pub(super) fn detect_tests(&mut self, session: &Session, trees: &[&TreeId]) -> Result<()> {
        let rules = &mut self.settings.rules;
        if rules.test.is_some() {
            return Ok(());
        }
        let folder = rules.detected_in.insert(self.store.repo.folder_of(&session.dir));
        for tree in trees {
            if let Some(command) = proof::detect_tests_in(&self.store, tree, folder)? {
                session.observer.see(Event::Note(&format!("Detected the test command `{command}`")));
                rules.test = Some(command);
                return Ok(());
            }
        }
        session.observer.see(Event::Warning("No tests were detected, so nothing can be verified. --test names them."));
        Ok(())
    }

    /// Private checkouts, in the sandbox.
    pub fn workspace(&self, session: &Session) -> Result<Workspace> {
        if let Some(chosen) = self.containment.get() {
            return self.lease(chosen, &session.observer);
        }
        let person = if self.may_ask { session.approver.as_deref() } else { None };
        let chosen = Containment::choose(&self.settings, &self.store, person, &*session.observer, &session.cancel)?;
        self.lease(self.containment.get_or_init(|| Arc::new(chosen)), &session.observer)
    }

    /// For whoever only looks at files.
    pub fn workspace_without_commands(&self, observer: &Arc<dyn Observer>) -> Result<Workspace> {
        self.lease(&Arc::new(Containment::none(&self.settings)), observer)
    }

    pub(super) fn lease(&self, containment: &Arc<Containment>, observer: &Arc<dyn Observer>) -> Result<Workspace> {
        let Self { settings: Settings { home, rules, .. }, store, base, beside: Beside { ignored, .. }, .. } = self;
        let checkouts = &home.checkouts();
        let is_for_a_worker = self.has_worker;
        Workspace::lease(Lease { store, checkouts, base, rules, ignored, containment, observer, is_for_a_worker })
    }

    pub(super) fn prover(
        &self,
        workspace: &Workspace,
        Purpose { base_tree, allow_test_edits, commit_to }: Purpose<'_>,
        observer: &Arc<dyn Observer>,
        cancel: &Cancel,
    ) -> Result<Prover> {
        let verdicts = if self.has_worker { None } else { Some(self.settings.home.verdicts()) };
        // Without the history a test may end otherwise, so such runs stand for no other.
        let finished_runs = &if workspace.is_blind() { self.finished_runs.copy() } else { self.finished_runs.clone() };
        let terms = Terms { rules: &workspace.rules, base_tree, allow_test_edits, commit_to, verdicts, finished_runs };
        Prover::new(workspace, terms, Arc::clone(observer), cancel)
    }

    /// A cache that cannot be trimmed is worth a warning, and no more.
    pub(super) fn trim_checkouts(&self, observer: &dyn Observer) {
        if let Err(error) = trim_idle(&self.settings.home.checkouts(), self.settings.cache_bytes) {
            observer.see(Event::Warning(&error.to_string()));
        }
    }
}
