use std::collections::HashSet;

use crate::config::Home;
use crate::git::{Repo, StoreLock, remove};
use crate::journal::{Runs, State};
use crate::types::{Context, Result, RunId};
use crate::workspace::remove_idle;

/// Removes idle checkouts, and then the other caches and the stored work of repositories that have no run left. Says
/// whether it came to those: they stay while another agent is at work.
pub(crate) fn clean_caches(home: &Home) -> Result<bool> {
    remove_idle(&home.checkouts())?;
    let Some(_alone) = StoreLock::exclusive(&home.objects()) else { return Ok(false) };
    remove(&home.verdicts()).context("remove the remembered verdicts")?;
    remove(&home.index()).context("remove the code index")?;
    let runs = Runs(home.runs());
    runs.remove_unstarted()?;
    let key = |id: &RunId| Ok(Repo::key_of(&State::of(&runs.read(id)?)?.start.repository));
    // A journal that cannot be read might belong to any repository.
    let Ok(in_use) = runs.ids().iter().map(key).collect::<Result<HashSet<_>>>() else { return Ok(true) };
    for folder in std::fs::read_dir(home.objects()).into_iter().flatten().flatten() {
        if !in_use.contains(&*folder.file_name().to_string_lossy()) {
            remove(&folder.path()).context(format!("remove {}", folder.path().display()))?;
        }
    }
    Ok(true)
}
