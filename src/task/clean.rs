use std::collections::HashSet;

use crate::config::Home;
use crate::git::{Repo, remove};
use crate::journal::{Runs, State};
use crate::types::{Context, Result, RunId};
use crate::workspace::remove_idle;

/// Removes idle checkouts, and the stored work of repositories that have no run left.
pub(crate) fn clean_caches(home: &Home) -> Result<()> {
    remove_idle(&home.checkouts())?;
    remove(&home.verdicts()).context("remove the remembered verdicts")?;
    remove(&home.index()).context("remove the code index")?;
    let runs = Runs(home.runs());
    runs.remove_unstarted()?;
    let key = |id: &RunId| Ok(Repo::key_of(&State::of(&runs.read(id)?)?.start.repository));
    // A journal that cannot be read might belong to any repository.
    let Ok(in_use) = runs.ids(None).iter().map(key).collect::<Result<HashSet<_>>>() else { return Ok(()) };
    for folder in std::fs::read_dir(home.objects()).into_iter().flatten().flatten() {
        if !in_use.contains(&*folder.file_name().to_string_lossy()) {
            remove(&folder.path()).context(format!("remove {}", folder.path().display()))?;
        }
    }
    Ok(())
}
