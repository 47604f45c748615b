//! The pipeline: prepare, work, prove, publish. Every command that changes a repository goes through it.

mod adopt;
mod assignment;
mod attempts;
mod base;
mod chat;
mod clean;
mod doctor;
mod ending;
mod folder;
mod outcome;
mod pictures;
mod prepare;
mod ready_made;
mod resume;
mod run;
mod screening;
mod servers;
mod trust;
mod verify;

use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use adopt::Foreign;
pub(crate) use assignment::Assignment;
pub(crate) use chat::{Partner, Shown, Wish};
pub(crate) use clean::clean_caches;
pub(crate) use doctor::{Check, Health};
pub(crate) use resume::Resumption;
pub(crate) use trust::RepoServer;

use crate::config::{Env, Home, RepoFiles, Settings};
use crate::git::{Repo, Store};
use crate::types::{Approver, Cancel, Decision, Observer, Options, Outcome, Result};
use crate::workspace::{Containment, Workspace};

/// The surroundings of a run: where it is, and who watches and decides.
pub(crate) struct Session {
    pub dir: PathBuf,
    pub env: Env,
    /// With none, an approval ends the run as `waiting`.
    pub approver: Option<Box<dyn Approver>>,
    pub observer: Arc<dyn Observer>,
    pub cancel: Cancel,
    /// Whether someone is there to type a passphrase.
    pub attended: bool,
    /// Takes the place of the usual folder for checkouts.
    pub cache: Option<PathBuf>,
    /// What no command may read, whatever the settings open.
    pub hidden: Vec<PathBuf>,
}

impl Session {
    pub fn new(dir: PathBuf, env: Env) -> Self {
        let (observer, cancel) = (Arc::new(()), Cancel::default());
        Self { dir, env, approver: None, observer, cancel, attended: false, cache: None, hidden: Vec::new() }
    }

    /// The user's own settings, with the `.env` of the repository around the session, if there is one.
    pub fn settings(&self) -> Result<Settings> {
        let repo = Repo::discover(&self.dir, &self.cancel).ok();
        // Outside a repository nothing shows whose `.env` it is, so it is passed over like a tracked one.
        let dotenv_tracked = repo.as_ref().map_or(Ok(true), |repo| repo.tracks(".env"))?;
        let root = repo.as_ref().map_or(&self.dir, |repo| &repo.root);
        Settings::resolve(self.env.clone(), &Options::default(), root, &RepoFiles { settings: None, dotenv_tracked })
    }

    /// Private checkouts of `options.base`, for commands that belong to no run. `adjust` has the last word on the settings.
    pub fn workspace(&self, options: &Options, adjust: impl FnOnce(&mut Settings)) -> Result<Workspace> {
        let repo = Repo::discover(&self.dir, &self.cancel)?;
        let base = base::Base::find(&repo, options.base.as_deref())?.commit;
        let (mut settings, store) = prepare::open(self, repo, &base, options)?;
        adjust(&mut settings);
        let containment = self.contain(&settings, &store, true)?;
        Workspace::lease(
            Arc::new(store),
            &settings.home.checkouts(),
            &base,
            &settings.rules,
            &containment,
            &self.observer,
        )
    }

    pub fn home(&self) -> Result<Home> {
        Ok(self.settings()?.home)
    }

    fn contain(&self, settings: &Settings, store: &Store, asks_nobody: bool) -> Result<Arc<Containment>> {
        Containment::choose(settings, store, self.attended && !asks_nobody, &*self.observer, &self.cancel).map(Arc::new)
    }

    /// An error means that no run began. Whatever fails later is in the outcome.
    pub fn start(self, assignment: impl Into<Assignment>, options: Options) -> Result<Outcome> {
        finish_and_tidy(prepare::new_run(self, assignment.into(), options, None)?, None)
    }

    /// Goes on with a run, with `options` laid over those that it has.
    pub fn resume(self, resumption: Resumption, options: Options) -> Result<Outcome> {
        finish_and_tidy(resume::old_run(self, &resumption, options)?, resumption.decision)
    }
}

fn finish_and_tidy(run: run::Run, decision: Option<Decision>) -> Result<Outcome> {
    let (checkouts, budget) = (run.settings.home.checkouts(), run.settings.cache_bytes);
    let (observer, cancel) = (Arc::clone(&run.session.observer), run.session.cancel.clone());
    let outcome = run.finish(decision);
    if !cancel.is_cancelled() {
        clean::keep_to_budget(&checkouts, budget, &*observer);
    }
    outcome
}
