//! Turns reflections into proven changes to the agent itself. `docs/evolve.md` gives the rules.

mod archive;
mod arena;
mod causes;
mod cycle;
mod judge;
mod lessons;
mod policy;
mod proxy;
mod sequential;
mod watch;
mod words;

use std::path::PathBuf;

pub(crate) use archive::{Archive, Attempt, Verdict};
pub(crate) use causes::is_passed_over;
pub(crate) use lessons::learn;

use crate::config::{RepoFiles, Settings};
use crate::git::Repo;
use crate::task::Session;
use crate::types::{Error, Options, Outcome, Result, SandboxMode};
use archive::Proposer;
use cycle::Round;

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
    pub judge_cost: f64,
}

pub(crate) struct Cycle {
    pub attempt: Attempt,
    /// `None` if the proposal never became a run.
    pub outcome: Option<Outcome>,
}

impl Cycle {
    pub fn is_settled(&self) -> bool {
        self.attempt.verdict != Verdict::Pending
    }
}

impl Evolve {
    /// As many cycles as are allowed, or as there is something to learn for.
    pub fn run(&self, sessions: Sessions<'_>) -> Result<Vec<Cycle>> {
        let (session, repo) = self.own_repository(sessions)?;
        let settings = self.settings(&session, &repo)?;
        // Found out before a token is spent.
        self.suite.as_deref().map(crate::eval::load).transpose()?;
        let _lock = Archive(settings.home.archive()).lock()?;
        let mut cycles: Vec<Cycle> = Vec::new();
        while cycles.len() < self.cycles as usize && cycles.last().is_none_or(Cycle::is_settled) {
            let forebear =
                cycles.iter().map(|cycle| &cycle.attempt).rfind(|attempt| attempt.verdict == Verdict::Accepted);
            match (Round { evolve: self, sessions, session: &session, repo: &repo, settings: &settings, forebear })
                .play()?
            {
                Some(cycle) => cycles.push(cycle),
                None => break,
            }
        }
        Ok(cycles)
    }

    /// Judges a child that exists already. Nothing is archived or published.
    pub fn judge(&self, sessions: Sessions<'_>, revision: &str) -> Result<Cycle> {
        let (session, repo) = self.own_repository(sessions)?;
        let settings = self.settings(&session, &repo)?;
        let outcome = self.inside(&repo, sessions()?).verify(Some(revision), &self.run_options())?;
        let round =
            Round { evolve: self, sessions, session: &session, repo: &repo, settings: &settings, forebear: None };
        let (ruling, _) = round.judge(&outcome, &[], true, None)?;
        let attempt = Attempt {
            parent: Some(outcome.base),
            child: outcome.commit,
            verdict: ruling.verdict,
            why: ruling.why,
            table: ruling.table,
            ..Attempt::new(String::new(), Vec::new(), Proposer::Poster, None)
        };
        Ok(Cycle { attempt, outcome: None })
    }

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
    fn inside(&self, repo: &Repo, session: Session) -> Session {
        let hidden = [repo.root.join(policy::SUITE), repo.common_dir.clone()].into_iter().chain(self.suite.clone());
        Session { dir: repo.root.clone(), hidden: hidden.collect(), ..session }
    }

    fn settings(&self, session: &Session, repo: &Repo) -> Result<Settings> {
        let files = RepoFiles { settings: repo.file_at("HEAD", "agent.toml")?, dotenv_tracked: repo.tracks(".env")? };
        let settings = Settings::resolve(session.env.clone(), &self.options, &repo.root, &files)?;
        if settings.sandbox.mode != SandboxMode::Auto {
            return Err(Error::usage(
                "a child is judged only in the system's sandbox",
                "leave `sandbox.mode` and AGENT_SANDBOX at auto",
            ));
        }
        Ok(settings)
    }

    fn run_options(&self) -> Options {
        let (bounds, withheld) = (Some(policy::bounds()), Some(policy::SUITE.into()));
        Options { bounds, withheld, excuses_old_failures: true, ..self.options.clone() }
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
fn folders(settings: &Settings, repo: &Repo) -> Vec<PathBuf> {
    vec![
        repo.root.join("reflections"),
        settings.reflections.clone(),
        settings.home.reflections(),
        settings.home.inbox(),
    ]
}
