//! The pipeline: prepare, work, prove, publish. Every command that changes a repository goes through it.

mod base;
mod clean;
mod outcome;
mod prepare;
mod ready_made;
mod run;
mod verify;

use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use clean::clean_caches;

use crate::config::Env;
use crate::types::{Approver, Cancel, Decision, Observer, Options, Outcome, Result, Work};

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
}

impl Session {
    pub fn new(dir: PathBuf, env: Env) -> Self {
        let (observer, cancel) = (Arc::new(()), Cancel::default());
        Self { dir, env, approver: None, observer, cancel, attended: false, cache: None }
    }

    /// An error means that no run began. Whatever fails later is in the outcome.
    pub fn start(self, work: Work, options: Options) -> Result<Outcome> {
        prepare::new_run(self, work, options)?.finish(None)
    }

    /// Goes on with a run, by default the latest in this repository. `decision` answers the approval that waits.
    pub fn resume(self, run: Option<&str>, options: Options, decision: Option<Decision>) -> Result<Outcome> {
        prepare::old_run(self, run, options, decision.is_some())?.finish(decision)
    }
}
