//! A repository at its base commit, with every setting resolved.

use std::sync::Arc;

use super::Session;
use super::base::Base;
use crate::config::Settings;
use crate::gate::Policy;
use crate::git::{Repo, Store};
use crate::proof::{self, Prover, Terms};
use crate::types::{Cancel, CommitId, Event, Observer, Options, Result, TreeId};
use crate::workspace::{Containment, Workspace, trim_idle};

pub(crate) struct Project {
    pub settings: Settings,
    pub store: Arc<Store>,
    pub base: CommitId,
}

/// What a prover is wanted for.
pub(super) struct Purpose<'a> {
    pub base_tree: &'a TreeId,
    pub allow_test_edits: bool,
    pub will_commit: bool,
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
        if session.restrictions.excuses_old_failures {
            settings.rules.known_failures = vec!["*".into()];
        }
        if let Some(cache) = &session.cache {
            settings.home = settings.home.with_cache(cache.clone());
        }
        let store = Arc::new(Store::open(repo, &settings.home.objects())?);
        Ok(Self { settings, store, base: base.clone() })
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

    /// Private checkouts, in a sandbox about which nobody is asked.
    pub fn workspace(&self, session: &Session) -> Result<Workspace> {
        let containment = Containment::choose(&self.settings, &self.store, false, &*session.observer, &session.cancel)?;
        self.lease(containment, &session.observer)
    }

    pub(super) fn lease(&self, containment: Containment, observer: &Arc<dyn Observer>) -> Result<Workspace> {
        let Settings { home, rules, .. } = &self.settings;
        Workspace::lease(
            Arc::clone(&self.store),
            &home.checkouts(),
            &self.base,
            rules,
            &Arc::new(containment),
            observer,
        )
    }

    pub(super) fn prover(
        &self,
        workspace: &Workspace,
        Purpose { base_tree, allow_test_edits, will_commit }: Purpose<'_>,
        observer: &Arc<dyn Observer>,
        cancel: &Cancel,
    ) -> Result<Prover> {
        let verdicts = self.settings.home.verdicts();
        let terms = Terms { rules: &workspace.rules, base_tree, allow_test_edits, will_commit, verdicts };
        Prover::new(workspace, terms, Arc::clone(observer), cancel)
    }

    /// A cache that cannot be trimmed is worth a warning, and no more.
    pub(super) fn trim_checkouts(&self, observer: &dyn Observer) {
        if let Err(error) = trim_idle(&self.settings.home.checkouts(), self.settings.cache_bytes) {
            observer.see(Event::Warning(&error.to_string()));
        }
    }
}
