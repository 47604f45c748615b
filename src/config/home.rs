use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::Access;
use rustix::process::geteuid;

use super::Env;
use crate::files::make_private_folder;
use crate::types::{Context, Error, Result};

/// Where the agent keeps its own files.
#[derive(Debug, Clone)]
pub(crate) struct Home {
    config: PathBuf,
    data: PathBuf,
    cache: PathBuf,
}

impl Home {
    /// Also closes its folders to other users, so that nothing stored in them needs a care of its own.
    pub fn locate(env: &Env) -> Result<Self> {
        let home = Self::named_by(env)?;
        let stored = [home.runs(), home.reflections(), home.objects(), home.inbox(), home.outbox(), home.archive()];
        for folder in stored.iter().chain([&home.cache]) {
            // Where no folder can be made nothing is stored either, and whoever tries is told so.
            if let Err(error) = make_private_folder(folder)
                && rustix::fs::access(folder, Access::WRITE_OK).is_ok()
                && folder.metadata().is_ok_and(|found| found.uid() != geteuid().as_raw())
            {
                let cause = format!("cannot close {} to other users: {error}", folder.display());
                return Err(Error::usage(cause, "set AGENT_HOME to a folder of your own"));
            }
        }
        Ok(home)
    }

    fn named_by(env: &Env) -> Result<Self> {
        if let Some(folder) = env.get("AGENT_HOME") {
            let folder = std::path::absolute(expand(folder)).context("find AGENT_HOME")?;
            return Ok(Self { config: folder.clone(), cache: folder.join("cache"), data: folder });
        }
        match (dirs::config_dir(), dirs::data_dir(), dirs::cache_dir()) {
            (Some(config), Some(data), Some(cache)) => {
                Ok(Self { config: config.join("agent"), data: data.join("agent"), cache: cache.join("agent") })
            }
            _ => Err(Error::usage("cannot find your home folder", "set AGENT_HOME to a folder for the agent's files")),
        }
    }

    /// The same settings and runs, with checkouts kept in `cache`.
    pub fn with_cache(self, cache: PathBuf) -> Self {
        Self { cache, ..self }
    }

    /// What no command may read.
    pub fn private_paths(&self) -> [PathBuf; 3] {
        [self.config.clone(), self.data.clone(), self.cache.clone()]
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    pub fn skills(&self) -> PathBuf {
        self.config.join("skills")
    }

    pub fn trust_file(&self) -> PathBuf {
        self.data.join("trust.json")
    }

    pub fn runs(&self) -> PathBuf {
        self.data.join("runs")
    }

    pub fn reflections(&self) -> PathBuf {
        self.data.join("reflections")
    }

    /// The git objects of work that is not committed yet. Runs need them to resume, so they are no cache.
    pub fn objects(&self) -> PathBuf {
        self.data.join("objects")
    }

    /// What was posted to `agent serve`.
    pub fn inbox(&self) -> PathBuf {
        self.data.join("inbox")
    }

    /// Reflections that have yet to be posted.
    pub fn outbox(&self) -> PathBuf {
        self.data.join("outbox")
    }

    pub fn archive(&self) -> PathBuf {
        self.data.join("evolve")
    }

    pub fn chat_history(&self) -> PathBuf {
        self.data.join("chat-history")
    }

    /// Those that `agent evolve --lessons --mine` has mined.
    pub fn suites(&self) -> PathBuf {
        self.cache.join("suites")
    }

    pub fn verdicts(&self) -> PathBuf {
        self.cache.join("verdicts")
    }

    pub fn index(&self) -> PathBuf {
        Self::index_beside(&self.checkouts())
    }

    pub fn index_beside(checkouts: &Path) -> PathBuf {
        checkouts.with_file_name("index")
    }

    pub fn checkouts(&self) -> PathBuf {
        self.cache.join("checkouts")
    }
}

/// `path` with a leading `~` read as a shell would.
pub(super) fn expand(path: &str) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), dirs::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}
