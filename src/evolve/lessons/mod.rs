//! Keeps the section of a repository's `AGENTS.md` that holds what the agent has learnt there.

mod current;
mod forge;
mod groups;
mod measure;
mod memory;
mod precedent;
mod proposal;
mod records;
mod stale;
mod teaching;

use super::archive::Archive;
use super::{Evolve, Sessions};
use crate::types::Result;
pub(crate) use current::Learnt;
use current::{CurrentLessons, is_unfinished};
use memory::Memory;
pub(crate) use proposal::Round;

/// Retires what is stale, and then learns what is new. `None` if there is neither.
pub(crate) fn learn(evolve: &Evolve, sessions: Sessions<'_>) -> Result<Option<Learnt>> {
    let mut lessons = CurrentLessons::open(evolve, sessions)?;
    let _lock = Archive(lessons.folder()).lock()?;
    let mut memory = Memory::read(&lessons.folder())?;
    if let Some(learnt) = lessons.resume(&mut memory)? {
        return Ok(Some(learnt));
    }
    let retired = lessons.retire(&mut memory)?;
    if retired.as_ref().is_some_and(|retired| is_unfinished(&retired.outcome)) {
        return Ok(retired);
    }
    Ok(match (retired, lessons.teach(&mut memory)?) {
        (Some(retired), Some(mut taught)) if taught.outcome.commit.is_some() || is_unfinished(&taught.outcome) => {
            taught.round.dropped.extend(retired.round.dropped);
            Some(taught)
        }
        (Some(mut retired), Some(taught)) => {
            retired.outcome.summary += &format!("\nNo lesson was added. {}", taught.outcome.summary);
            Some(retired)
        }
        (retired, taught) => retired.or(taught),
    })
}
