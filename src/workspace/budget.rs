//! Keeps idle checkouts within the disk budget.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::slot::Slot;
use crate::types::{Context, Result};

const LONGEST_IDLE: Duration = Duration::from_secs(30 * 24 * 3600);

struct Idle {
    dir: PathBuf,
    last_used: SystemTime,
    bytes: u64,
}

/// Removes idle checkouts, the least recently used first, until the rest fit in `budget` bytes and none is old.
/// One that cannot be removed does not save the others.
pub(crate) fn trim_idle(checkouts: &Path, budget: u64) -> Result<()> {
    let mut idle: Vec<_> = slots(checkouts).filter_map(|dir| look_at(dir).ok()?).collect();
    idle.sort_by_key(|slot| slot.last_used);
    let mut total: u64 = idle.iter().map(|slot| slot.bytes).sum();
    let mut result = Ok(());
    for slot in idle {
        if total > budget || slot.last_used.elapsed().is_ok_and(|age| age > LONGEST_IDLE) {
            result = result.and(evict(&slot).context(format!("remove {}", slot.dir.display())));
            total -= slot.bytes;
        }
    }
    result
}

/// Removes every checkout that no run is using.
pub(crate) fn remove_idle(checkouts: &Path) -> Result<()> {
    slots(checkouts).try_for_each(|dir| {
        let doing = format!("remove {}", dir.display());
        Slot::take(dir).and_then(|slot| slot.map_or(Ok(()), Slot::clear)).context(doing)
    })
}

fn slots(checkouts: &Path) -> impl Iterator<Item = PathBuf> {
    folders(checkouts.into()).flat_map(folders)
}

fn folders(parent: PathBuf) -> impl Iterator<Item = PathBuf> {
    std::fs::read_dir(parent).into_iter().flatten().flatten().map(|entry| entry.path()).filter(|path| path.is_dir())
}

/// The lock is let go at once, or a run that starts now would pass over a warm checkout.
fn look_at(dir: PathBuf) -> io::Result<Option<Idle>> {
    let Some(slot) = Slot::take(dir.clone())? else { return Ok(None) };
    Ok(Some(Idle { last_used: slot.last_used()?, bytes: slot.size()?, dir }))
}

fn evict(idle: &Idle) -> io::Result<()> {
    match Slot::take(idle.dir.clone())? {
        Some(slot) if slot.last_used()? == idle.last_used => slot.clear(),
        // A run has taken it since.
        _ => Ok(()),
    }
}
