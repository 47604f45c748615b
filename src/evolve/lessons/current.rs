//! A repository's lessons as they stand: in its base, or in the pull request that is open for them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::super::{Evolve, Sessions};
use super::forge::{Forge, OpenPull};
use super::measure;
use super::memory::Memory;
use super::precedent::Precedent;
use super::proposal::{Proposal, Round};
use super::stale::Inspection;
use crate::git::Entry;
use crate::task::{self, Assignment, Project, Request, Session};
use crate::types::text::{count, from_saved};
use crate::types::{Bounds, CommitId, ErrorKind, Event, Options, Outcome, Restrictions, Result, Status, Work};

const FILE: &str = "AGENTS.md";

/// The last run, and what was made of its change.
pub(crate) struct Learnt {
    pub outcome: Outcome,
    pub round: Round,
}

pub(super) struct CurrentLessons<'a> {
    pub evolve: &'a Evolve,
    sessions: Sessions<'a>,
    pub session: Session,
    pub project: Project,
    /// What the lessons must describe. For a pull request that is the tip of its base on the remote.
    pub base: CommitId,
    /// That of the file with the lessons. `AGENTS.md` is often a link to the file of another tool.
    pub path: String,
    withheld: Option<String>,
    /// `None` where there is none to ask.
    pub forge: Option<Forge>,
    /// The one that a change is added to.
    open: Option<OpenPull>,
    /// The local branch that a change is put on top of.
    after: Option<String>,
    pub precedent: Precedent,
}

impl<'a> CurrentLessons<'a> {
    pub fn open(evolve: &'a Evolve, sessions: Sessions<'a>) -> Result<Self> {
        let session = sessions()?;
        // The run gives the warnings about the settings.
        let project = Project::find(&Session { observer: Arc::new(()), ..sessions()? }, &evolve.options)?;
        let Project { store, settings, base, .. } = &project;
        let mut withheld = None;
        if let Some(suite) = &evolve.suite {
            // Found out before a token is spent.
            crate::eval::load(suite)?;
            withheld = measure::folder_to_withhold(suite, &store.repo)?;
        }
        let forge = match Forge::read(&session, &store.repo, &settings.env) {
            Err(error) if !evolve.options.publishing.pr && error.kind() != ErrorKind::Interrupted => {
                if store.repo.has_remotes() {
                    session.observer.see(Event::Warning(&format!("No pull request is learnt from: {error}")));
                }
                None
            }
            forge => Some(forge?),
        };
        let base = match &forge {
            Some(forge) if evolve.options.publishing.pr => {
                forge.base_tip(&session, &project, evolve.options.base.as_deref())?.unwrap_or(base.clone())
            }
            _ => base.clone(),
        };
        let path = store.resolve(&store.tree_of(&base)?, Path::new(FILE))?.unwrap_or(FILE.into());
        let precedent = Precedent::default();
        let mut lessons = Self {
            evolve,
            sessions,
            session,
            project,
            base,
            path,
            withheld,
            forge,
            open: None,
            after: None,
            precedent,
        };
        lessons.look_at_the_pulls()?;
        Ok(lessons)
    }

    fn look_at_the_pulls(&mut self) -> Result<()> {
        let Some(forge) = &self.forge else { return Ok(()) };
        let Self { project: Project { store, settings, .. }, base, .. } = &*self;
        let open = forge.open_pull(&self.session, &store.repo, &settings.env)?;
        let text_at = |commit| self.file_at(commit).map(|bytes| from_saved(&bytes.unwrap_or_default()));
        let proposed = text_at(open.as_ref().map_or(base, |open| &open.tip))?;
        let has_commit = |id: &str| store.repo.merge_base(id, base).is_ok_and(|found| found.as_deref() == Some(id));
        self.precedent = forge.precedent(&text_at(base)?, &proposed, has_commit)?;
        self.open = if self.evolve.options.publishing.pr { open } else { None };
        Ok(())
    }

    /// For what is remembered of this repository. The Action names one that it keeps as an artifact.
    pub fn folder(&self) -> PathBuf {
        let Project { settings, store, .. } = &self.project;
        let usual = || settings.home.archive().join("lessons").join(store.repo.key());
        std::env::var_os("AGENT_LESSONS_FOLDER").map_or_else(usual, Into::into)
    }

    fn file_at(&self, commit: &CommitId) -> Result<Option<Vec<u8>>> {
        self.project.store.read(&self.project.store.tree_of(commit)?, &self.path)
    }

    pub fn open_number(&self) -> Option<u64> {
        self.open.as_ref().map(|open| open.pull.number)
    }

    /// The line by which a new `AGENTS.md` keeps the instructions whose place it takes.
    pub fn import(&self) -> Result<Option<String>> {
        let store = &self.project.store;
        let guide = store.instructions(&store.tree_of(&self.base)?, Path::new(""))?;
        Ok(guide.filter(|guide| guide.path != FILE).map(|guide| format!("@{}", guide.path)))
    }

    /// For a run that may change the lessons and nothing else, and that sees none of the tasks that measure them.
    pub fn fresh_session(&self) -> Result<Session> {
        let bounds = Bounds {
            only: vec![globset::escape(&self.path)],
            why: "this run changes AGENTS.md alone.".into(),
            is_for_lessons: true,
            required_line: self.import()?,
            turned_down: self.precedent.turned_down_texts(),
            ..Bounds::default()
        };
        let restrictions = Restrictions {
            bounds: Some(bounds),
            withheld: self.withheld.clone(),
            excuses_old_failures: true,
            ..Restrictions::default()
        };
        Ok(Session { restrictions, hidden: Vec::from_iter(self.evolve.suite.clone()), ..(self.sessions)()? })
    }

    pub fn request(&self, work: Work) -> Request {
        let pull = self.open.as_ref().map(|open| open.pull.clone());
        let base = if pull.is_none() && self.after.is_none() { Some(self.base.clone()) } else { None };
        Request::New(Box::new(Assignment { pull, base, ..work.into() }))
    }

    /// With the text of a pull request that has gained `round`.
    pub fn options(&self, round: &Round) -> Result<Options> {
        let mut options = self.evolve.options.clone();
        options.base = self.after.clone().or(options.base);
        options.publishing.body = Some(self.proposal_with(round).text()?);
        Ok(options)
    }

    pub fn proposal_with(&self, round: &Round) -> Proposal {
        let mut proposal = self.open.as_ref().map(|open| open.proposal.clone()).unwrap_or_default();
        proposal.rounds.push(round.clone());
        proposal
    }

    /// Once `round` is published, the next change goes on top of it.
    pub fn note_published(&mut self, outcome: &Outcome, round: &Round, memory: &mut Memory) -> Result<()> {
        let proposal = self.proposal_with(round);
        match (&outcome.pr, &mut self.forge) {
            (Some(pull), Some(forge)) => forge.update(pull.number, &proposal).and_then(|()| self.look_at_the_pulls()),
            _ => {
                self.after.clone_from(&outcome.branch);
                memory.on_a_branch.extend(round.considered.iter().cloned());
                memory.retired_on_a_branch.extend(round.dropped.iter().map(|dropped| dropped.text.clone()));
                memory.keep(&self.folder())
            }
        }
    }

    /// Takes out the lessons that name what is gone. It needs no model.
    pub fn retire(&mut self, memory: &mut Memory) -> Result<Option<Learnt>> {
        let Self { project: Project { store, .. }, base, .. } = &*self;
        let tip = self.open.as_ref().map_or(base, |open| &open.tip);
        let tree = &store.tree_of(tip)?;
        let Some(Entry { mode, id }) = store.entry(tree, &self.path)? else { return Ok(None) };
        // A ready diff cannot mend conflicts. The next run with a model does.
        if tip != base && store.merge(base, tip).is_ok_and(|merge| !merge.conflicts.is_empty()) {
            return Ok(None);
        }
        let inspection = Inspection { store, path: &self.path, tip, now: &store.tree_of(base)? };
        let mut kept = self.precedent.kept.clone();
        if !self.evolve.options.publishing.pr {
            kept.extend(memory.retired_on_a_branch.iter().cloned());
        }
        let (rest, dropped) = inspection.retire(&store.blob(&id)?, &kept)?;
        if dropped.is_empty() {
            return Ok(None);
        }
        self.session.observer.see(Event::Note(&format!("Retiring {}", count(dropped.len(), "stale lesson"))));
        let entry = Entry { mode, id: store.write_blob(&rest)? };
        let bytes = store.patch(tree, &store.with_entries(tree, &[(self.path.clone(), Some(entry))])?)?;
        let round = Round { dropped, ..Round::default() };
        let mut options = self.options(&round)?;
        options.cross_check = false;
        let outcome = task::carry_out(self.fresh_session()?, self.request(Work::Diff { bytes }), options)?;
        if outcome.branch.is_some() && !is_unfinished(&outcome) {
            self.note_published(&outcome, &round, memory)?;
        }
        Ok(Some(Learnt { outcome, round }))
    }
}

pub(super) fn is_unfinished(outcome: &Outcome) -> bool {
    matches!(outcome.status, Status::Waiting | Status::Blocked | Status::Error | Status::Interrupted)
}
