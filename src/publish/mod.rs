//! Commit, branch, push, pull request. Each step is journalled and can be repeated without making a second of anything.

mod body;
mod description;
mod destination;

pub(crate) use body::proof_in_markdown;
pub(crate) use description::{Description, is_branch_for};
pub(crate) use destination::{Destination, remote_with_token};

use crate::git::Store;
use crate::github::{NEEDS_REVIEW, NewPull, RepoName};
use crate::journal::{Journal, Record, State};
use crate::proof::Proof;
use crate::types::{Context, Error, Event, Judging, Observer, Result, Status};

const MOST_NAMES_TRIED: u32 = 1000;

pub(crate) struct Publisher<'a> {
    pub journal: &'a mut Journal,
    pub store: &'a Store,
    pub destination: Option<&'a Destination>,
    pub attended: bool,
    pub observer: &'a dyn Observer,
}

/// A commit of a proved tree. Only committing makes one, and only one can be pushed.
struct Committed {
    proof: Proof,
    id: String,
}

impl Publisher<'_> {
    pub fn publish(&mut self, proof: Proof) -> Result<()> {
        let committed = self.commit(proof)?;
        if self.journal.state().options.judging == Some(Judging::Awaited) {
            return Ok(());
        }
        let branch = self.branch(&committed)?;
        let Some(destination) = self.destination else { return Ok(()) };
        let fork = destination.fork(self.observer)?;
        if !self.journal.state().pushed {
            let remote = destination.push_remote(&self.store.repo, fork.as_ref())?;
            self.observer.see(Event::Note(&format!("Pushing {branch} to {}", remote.name)));
            let State { start, on_remote: (pushed, _), .. } = self.journal.state();
            let tip = start.follow_up.as_ref().map(|pull| &pull.commit).or(pushed.as_ref());
            remote.push(&self.store.repo, &committed.id, &branch, tip.map(String::as_str))?;
            self.journal.record(Record::Pushed)?;
        }
        self.open_pull(destination, fork.as_ref(), &committed, &branch)
    }

    fn commit(&mut self, proof: Proof) -> Result<Committed> {
        let (state, tree) = (self.journal.state(), proof.report().tree.clone());
        if let Some((id, _)) = &state.commit
            && self.store.repo.commit_of(id)?.is_some()
            && self.store.tree_of(id)? == tree
        {
            return Ok(Committed { id: id.clone(), proof });
        }
        let message = Description::of(state, self.store)?.commit_message(state);
        let parent = state.start.follow_up.as_ref().map_or(&state.start.base, |pull| &pull.commit);
        let parent = state.commit.as_ref().filter(|_| state.options.chat).map_or(parent, |(last, _)| last);
        let id = self.store.commit(&tree, parent, &message, self.attended)?;
        self.journal.record(Record::Committed { commit: id.clone(), tree })?;
        Ok(Committed { proof, id })
    }

    fn branch(&mut self, committed: &Committed) -> Result<String> {
        let (state, repo) = (self.journal.state(), &self.store.repo);
        let given = state.options.branch.as_ref();
        if let Some(branch) =
            state.branch.as_ref().filter(|branch| given.is_none_or(|given| given == *branch) || state.pushed)
        {
            return Ok(branch.clone());
        }
        if let Some((branch, tip)) = state.prior.clone()
            && repo.advance_branch(&branch, &tip, &committed.id)?
        {
            return self.journal.record(Record::Branched { branch: branch.clone() }).map(|()| branch);
        }
        // A local branch of that name may be checked out, so only the remote's is advanced.
        if let Some(branch) = state.start.follow_up.as_ref().map(|pull| pull.branch.clone()) {
            return self.journal.record(Record::Branched { branch: branch.clone() }).map(|()| branch);
        }
        // If the remote cannot be asked now, the work still gets its local branch, and the push reports the fault.
        let theirs = self.destination.and_then(|destination| destination.branches(repo).ok()).unwrap_or_default();
        let slug = Description::of(state, self.store)?.slug(state);
        for attempt in 1..MOST_NAMES_TRIED {
            let ours = repo.branches()?;
            let is_taken = |name: &str| {
                state.former_branches.iter().any(|former| former == name && given.is_none())
                    || ours.iter().chain(&theirs).any(|(other, tip)| collide(name, other) && *tip != committed.id)
            };
            // A branch named `agent` leaves no room for `agent/…`.
            let prefix = if ours.iter().chain(&theirs).any(|(name, _)| name == "agent") { "agent-" } else { "agent/" };
            let name = match given {
                Some(name) if is_taken(name) => break,
                Some(name) => name.clone(),
                None if attempt == 1 => format!("{prefix}{slug}"),
                None => format!("{prefix}{slug}-{attempt}"),
            };
            if is_taken(&name) {
                continue;
            }
            // Git writes the commit into its lock, so a lock that holds ours was left by this run's own crash.
            let lock = repo.common_dir.join(format!("refs/heads/{name}.lock"));
            if std::fs::read_to_string(&lock).is_ok_and(|held| held.trim() == committed.id) {
                std::fs::remove_file(&lock).context(format!("remove {}", lock.display()))?;
            }
            if let Err(error) = repo.create_branch(&name, &committed.id) {
                match repo.commit_of(&format!("refs/heads/{name}"))? {
                    Some(tip) if tip == committed.id => {}
                    // Another run was quicker.
                    Some(_) => continue,
                    None if given.is_none() && lock.exists() => continue,
                    None => return Err(error),
                }
            }
            self.journal.record(Record::Branched { branch: name.clone() })?;
            return Ok(name);
        }
        Err(Error::outside(format!("the branch {} exists", given.unwrap_or(&slug)))
            .with_hint("name another with `agent resume --branch NAME`"))
    }

    fn open_pull(
        &mut self,
        destination: &Destination,
        fork: Option<&RepoName>,
        committed: &Committed,
        branch: &str,
    ) -> Result<()> {
        let state = self.journal.state();
        let (Some((github, base)), None) = (&destination.pull_into, &state.pr) else { return Ok(()) };
        let (description, report) = (Description::of(state, self.store)?, committed.proof.report());
        let needs_review = report.status() != Status::Verified;
        if let Some(number) = state.start.follow_up.as_ref().map(|pull| pull.number).or(state.on_remote.1) {
            let pull = github.pull(number)?;
            let text = body::refresh(pull.body.as_deref().unwrap_or_default(), state, report, &committed.id);
            return self.journal.record(Record::PullRequest(github.update_pull(&pull, &text, needs_review)?));
        }
        let title = description.pull_title(state, "");
        let pull = github.open_pull(&NewPull {
            head_owner: fork.map(|fork| fork.owner.as_str()),
            head: branch,
            base,
            title: &title,
            body: &body::compose(state, &description, report, &committed.id),
            draft: needs_review || state.options.draft,
            title_if_no_draft: &description.pull_title(state, if needs_review { NEEDS_REVIEW } else { "" }),
        })?;
        self.journal.record(Record::PullRequest(pull))
    }
}

/// Git keeps branches as files, so `a` and `a/b` cannot both exist.
pub(crate) fn collide(one: &str, other: &str) -> bool {
    let (one, other) = (std::path::Path::new(one), std::path::Path::new(other));
    one.starts_with(other) || other.starts_with(one)
}
