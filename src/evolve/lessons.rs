//! A repository's reflections become a section of its `AGENTS.md`.

use super::setting::folders;
use super::words;
use crate::git::Repo;
use crate::prompts::{self, fill};
use crate::reflection::{Reflection, gather};
use crate::task::{self, Request, Session};
use crate::types::{Bounds, Options, Outcome, Result, Work};

const MOST_SHOWN: usize = 6;

/// `None` if there is nothing to learn from.
pub(crate) fn learn(mut session: Session, options: Options) -> Result<Option<Outcome>> {
    let repo = session.repo()?;
    let mut reflections = gather(&folders(&session.settings()?, &repo), &*session.observer);
    reflections.retain(|reflection| {
        is_about(reflection, &repo) && !reflection.section("Task").contains("Record lessons in AGENTS.md")
    });
    reflections.truncate(MOST_SHOWN);
    if reflections.is_empty() {
        return Ok(None);
    }
    let why = "this run changes AGENTS.md alone.".into();
    // It is often a link to the file of another tool.
    let target = std::fs::read_link(repo.root.join("AGENTS.md")).unwrap_or("AGENTS.md".into());
    let only = vec![globset::escape(target.to_string_lossy().trim_start_matches("./"))];
    session.restrictions.bounds = Some(Bounds { only, is_for_lessons: true, why, ..Bounds::default() });
    session.restrictions.excuses_old_failures = true;
    let text = fill(prompts::LESSONS, &[("records", &words::records(&reflections))]);
    task::carry_out(session, Request::new(Work::Task { text }), options).map(Some)
}

/// Whether its run started from a commit of `repo`.
pub(super) fn is_about(reflection: &Reflection, repo: &Repo) -> bool {
    let base = &reflection.about.base;
    base.len() >= 40 && repo.commit_of(base).is_ok_and(|commit| commit.as_deref() == Some(base))
}
