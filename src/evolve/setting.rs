//! What cycles are asked to do, and where.

use std::path::PathBuf;

use super::policy;
use crate::config::Settings;
use crate::git::Repo;
use crate::reflection::Reflection;
use crate::task::Session;
use crate::types::{Options, Restrictions, Result};

/// Makes the surroundings of each run.
pub(crate) type Sessions<'a> = &'a dyn Fn() -> Result<Session>;

pub(crate) struct Evolve {
    pub options: Options,
    pub cycles: u32,
    /// Whether what came from other repositories may be quoted.
    pub allow_quotes: bool,
    /// The held-out tasks, in place of the base commit's own.
    pub suite: Option<PathBuf>,
    /// Whether lessons are measured on tasks from the history.
    pub mines: bool,
    /// The budget of the paired test.
    pub judge_pairs: u32,
    pub judge_cost: Option<f64>,
}

impl Evolve {
    /// `session` in the agent's repository, where no setting opens the held-out tasks or the history that has them.
    pub(super) fn inside(&self, repo: &Repo, session: Session) -> Session {
        let hidden = [repo.root.join(policy::SUITE), repo.common_dir.clone()].into_iter().chain(self.suite.clone());
        let restrictions = Restrictions {
            bounds: Some(policy::bounds()),
            withheld: Some(policy::SUITE.into()),
            excuses_old_failures: true,
            ..Restrictions::default()
        };
        Session { dir: repo.root.clone(), hidden: hidden.collect(), restrictions, ..session }
    }
}

/// Where reflections are kept.
pub(super) fn folders(settings: &Settings, repo: &Repo) -> Vec<PathBuf> {
    vec![
        repo.root.join("reflections"),
        settings.reflections.clone(),
        settings.home.reflections(),
        settings.home.inbox(),
    ]
}

/// Whether its run started from a commit of `repo`.
pub(super) fn is_about(reflection: &Reflection, repo: &Repo) -> bool {
    let base = &reflection.about.base;
    base.len() >= 40 && repo.commit_of(base).is_ok_and(|commit| commit.as_deref() == Some(base))
}
