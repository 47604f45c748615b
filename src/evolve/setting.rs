//! What cycles are asked to do, and where.

use std::path::PathBuf;

use super::policy;
use crate::config::Settings;
use crate::git::Repo;
use crate::task::Session;
use crate::types::{Error, Options, Restrictions, Result};

/// Makes the surroundings of each run.
pub(crate) type Sessions<'a> = &'a dyn Fn() -> Result<Session>;

pub(crate) struct Evolve {
    pub options: Options,
    pub cycles: u32,
    /// Whether what came from other repositories may be quoted.
    pub allow_quotes: bool,
    /// The held-out tasks, in place of the base commit's own.
    pub suite: Option<PathBuf>,
    /// The budget of the paired test.
    pub judge_pairs: u32,
    pub judge_cost: Option<f64>,
}

impl Evolve {
    /// The repository around the current folder if that is the agent's, else the one that the settings name.
    pub fn own_repository(&self, sessions: Sessions<'_>) -> Result<(Session, Repo)> {
        let session = sessions()?;
        let places = [Some(session.dir.clone()), session.settings()?.evolve.repository.map(PathBuf::from)];
        let mut repositories =
            places.into_iter().flatten().filter_map(|dir| Repo::discover(&dir, &session.cancel).ok());
        let repo = repositories.find(is_the_agents).ok_or_else(|| {
            Error::usage(
                "the agent's own repository is not here",
                "run this in a clone of it, or name one with -C or `evolve.repository`; to improve this repository's \
                 AGENTS.md instead, use --lessons",
            )
        })?;
        Ok((self.inside(&repo, session), repo))
    }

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

fn is_the_agents(repo: &Repo) -> bool {
    let table = |path| String::from_utf8(repo.file_at("HEAD", path).ok()??).ok()?.parse::<toml::Table>().ok();
    let name =
        table("Cargo.toml").and_then(|manifest| Some(manifest.get("package")?.get("name")?.as_str()?.to_owned()));
    name.is_some_and(|name| name == env!("CARGO_PKG_NAME"))
        || table("agent.toml").is_some_and(|settings| settings.contains_key("evolve"))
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
