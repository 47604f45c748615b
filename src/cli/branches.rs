//! The part of `agent runs clean` that offers to delete merged branches.

use super::sessions::session;
use crate::config::{Env, Home};
use crate::git::{Repo, Store};
use crate::types::Result;
use crate::types::text::{list, printable};

#[derive(Default)]
pub(super) struct MergedBranches {
    pub deleted: Vec<String>,
    pub kept: Vec<String>,
    pub words: String,
}

/// Asks at a terminal, unless the user has already said yes.
pub(super) fn clean(home: &Home, repo: &Repo, is_approved: bool) -> Result<MergedBranches> {
    let merged = Store::open(repo.clone(), &home.objects())?.merged_agent_branches()?;
    let names: Vec<_> = merged.iter().map(|(name, _)| name.clone()).collect();
    if names.is_empty() {
        return Ok(MergedBranches::default());
    }
    let confirms = || -> Result<bool> {
        let listing: String = names.iter().map(|name| format!("  {}\n", printable(name))).collect();
        let description = format!("These branches of the agent's are merged:\n{listing}");
        let person = session(repo.root.clone(), Env::default(), false)?.approver;
        Ok(person.and_then(|person| person.confirms(&description, "Delete them here?")) == Some(true))
    };
    if !is_approved && !confirms()? {
        let words = format!("Merged, and kept: {}. `agent runs clean --branches` deletes them.", list(&names, 10));
        return Ok(MergedBranches { kept: names, words, ..MergedBranches::default() });
    }
    let mut words = String::new();
    for (name, tip) in &merged {
        repo.delete_branch(name, tip)?;
        words += &format!("Deleted {name}, which was at {tip:.12}.\n");
    }
    Ok(MergedBranches { deleted: names, words, ..MergedBranches::default() })
}
