use std::path::PathBuf;
use std::sync::Arc;

use crate::config::{Env, Home, RepoFiles, Settings};
use crate::git::Repo;
use crate::types::{Answerer, Approver, Cancel, Observer, Options, Restrictions, Result};

/// The surroundings of a run: where it is, and who watches and decides.
pub(crate) struct Session {
    pub dir: PathBuf,
    pub env: Env,
    /// With none, an approval ends the run as `waiting`.
    pub approver: Option<Box<dyn Approver>>,
    /// With none, a question ends the run as `blocked`.
    pub answerer: Option<Box<dyn Answerer>>,
    pub observer: Arc<dyn Observer>,
    pub cancel: Cancel,
    /// Whether someone is there to type a passphrase.
    pub attended: bool,
    /// Takes the place of the usual folder for checkouts.
    pub cache: Option<PathBuf>,
    /// What no command may read, whatever the settings open.
    pub hidden: Vec<PathBuf>,
    /// The checkout whose installed dependencies are used, where the repository has none of its own.
    pub lender: Option<Repo>,
    /// More tests that may stay red.
    pub known_failures: Vec<String>,
    /// For what starts here. A resumed run keeps its own.
    pub restrictions: Restrictions,
}

impl Session {
    pub fn new(dir: PathBuf, env: Env) -> Self {
        Self {
            dir,
            env,
            approver: None,
            answerer: None,
            observer: Arc::new(()),
            cancel: Cancel::default(),
            attended: false,
            cache: None,
            hidden: Vec::new(),
            lender: None,
            known_failures: Vec::new(),
            restrictions: Restrictions::default(),
        }
    }

    pub fn repo(&self) -> Result<Repo> {
        let mut repo = Repo::discover(&self.dir, &self.cancel)?;
        repo.lender = self.lender.clone().map(Box::new);
        Ok(repo)
    }

    /// The user's own settings, with the `.env` of the repository around the session, if there is one.
    pub fn settings(&self) -> Result<Settings> {
        self.settings_at(self.repo().ok().as_ref(), None, &Options::default())
    }

    /// With `options` laid over them, and the `agent.toml` of the commit `base`.
    pub fn settings_at(&self, repo: Option<&Repo>, base: Option<&str>, options: &Options) -> Result<Settings> {
        // Outside a repository nothing shows whose `.env` it is, so it is passed over like a tracked one.
        let mut files = RepoFiles { settings: None, dotenv_tracked: true };
        if let Some(repo) = repo {
            files.settings = base.map_or(Ok(None), |base| repo.file_at(base, "agent.toml"))?;
            files.dotenv_tracked = repo.tracks(".env")?;
        }
        Settings::resolve(self.env.clone(), options, repo.map_or(&self.dir, |repo| &repo.root), &files)
    }

    pub fn home(&self) -> Result<Home> {
        Home::locate(&self.env)
    }
}
