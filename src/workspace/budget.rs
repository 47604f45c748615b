//! Keeps idle checkouts within the disk budget.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::lease::CheckoutLease;
use crate::types::{Context, Result};

const LONGEST_IDLE: Duration = Duration::from_secs(30 * 24 * 3600);

/// Runs that overlap take one each, and each holds its own copies of the dependencies.
const MOST_IDLE_PER_REPOSITORY: usize = 2;

struct Idle {
    dir: PathBuf,
    last_used: SystemTime,
    bytes: u64,
}

impl Idle {
    /// The lowest free number is always leased, so a high one was only needed while others were in use.
    fn is_spare(&self) -> bool {
        let number = self.dir.file_name().and_then(|name| name.to_str()?.parse().ok());
        number.is_some_and(|number: usize| number >= MOST_IDLE_PER_REPOSITORY)
    }
}

/// Removes idle checkouts, the least recently used first, until the rest fit in `budget` bytes and none is old or spare.
/// One that cannot be removed does not save the others.
pub(crate) fn trim_idle(checkouts: &Path, budget: u64) -> Result<()> {
    let mut idle: Vec<_> = leases(checkouts).filter_map(|dir| look_at(dir).ok()?).collect();
    idle.sort_by_key(|lease| (!lease.is_spare(), lease.last_used));
    let mut total: u64 = idle.iter().map(|lease| lease.bytes).sum();
    let mut result = Ok(());
    for lease in idle {
        if lease.is_spare() || total > budget || lease.last_used.elapsed().is_ok_and(|age| age > LONGEST_IDLE) {
            result = result.and(evict(&lease).context(format!("remove {}", lease.dir.display())));
            total -= lease.bytes;
        }
    }
    result
}

/// Removes every checkout that no run is using.
pub(crate) fn remove_idle(checkouts: &Path) -> Result<()> {
    leases(checkouts).try_for_each(|dir| {
        let doing = format!("remove {}", dir.display());
        CheckoutLease::take(dir).and_then(|lease| lease.map_or(Ok(()), CheckoutLease::clear)).context(doing)
    })
}

fn leases(checkouts: &Path) -> impl Iterator<Item = PathBuf> {
    folders(checkouts.into()).flat_map(folders)
}

fn folders(parent: PathBuf) -> impl Iterator<Item = PathBuf> {
    std::fs::read_dir(parent).into_iter().flatten().flatten().map(|entry| entry.path()).filter(|path| path.is_dir())
}

/// The lock is let go at once, or a run that starts now would pass over a warm checkout.
fn look_at(dir: PathBuf) -> io::Result<Option<Idle>> {
    let Some(lease) = CheckoutLease::take(dir.clone())? else { return Ok(None) };
    Ok(Some(Idle { last_used: lease.last_used()?, bytes: lease.size()?, dir }))
}

fn evict(idle: &Idle) -> io::Result<()> {
    match CheckoutLease::take(idle.dir.clone())? {
        Some(lease) if lease.last_used()? == idle.last_used => lease.clear(),
        // A run has taken it since.
        _ => Ok(()),
    }
}
