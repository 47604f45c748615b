//! `agent mcp`. Each call runs in a private copy of the user's folder, and only what passes the gate is copied back.

mod paths;
mod progress;
mod proof;
mod server;

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::Session;
use super::project::{Project, Purpose};
use super::users_files::UsersFiles;
use crate::gate::{Approvals, Gate, Hooks, WorkingCopy};
use crate::git::{Repo, StoreLock};
use crate::mcp;
use crate::tools::served;
use crate::types::{Approval, Approver, CommitId, Context, Decision, Error, Options, Result};
use paths::Folder;
use progress::Progress;
use server::Server;

/// Serves the tools on standard input and output, until the input ends.
pub(crate) fn serve_folder(session: &Session, options: &Options) -> Result<()> {
    let cancel = &session.cancel;
    let observer = &*session.observer;
    let _in_use = StoreLock::shared(&session.home()?.objects());
    let checked_out = checked_out(session)?;
    let is_stand_in = checked_out.is_none();
    let (repo, base) = checked_out.map_or_else(|| stand_in(session), Ok)?;
    let folder = Folder::new(&repo.root, &session.dir)?;
    let mut project = Project::open(session, repo, &base, options)?;
    let base_tree = project.store.tree_of(&base)?;
    project.detect_tests(session, &[&base_tree])?;
    project.trim_checkouts(observer);
    let workspace = project.workspace(session)?;
    let purpose = Purpose { base_tree: &base_tree, allow_test_edits: true, commit_to: None };
    let progress = Arc::new(Progress::beside(&session.observer));
    let prover = project.prover(&workspace, purpose, &(Arc::clone(&progress) as _), cancel)?;

    // These are the user's own files, so a policy hook's yes is not enough.
    let mut ask_the_client: Box<dyn Approver> = Box::new(Mutex::new(|_: &Approval| Decision::Wait));
    let mut approvals = Approvals::new(&workspace, &(), cancel)?;
    approvals.all = options.yes;
    approvals.approver = Some(&mut ask_the_client);
    let mut gate = Gate::new(&workspace, approvals)?;
    gate.reviewer.keep_within(folder.bounds(), &base_tree);
    let hooks = Hooks::open(&workspace, cancel)?;
    let mut copy = WorkingCopy::open(&workspace, &base_tree, cancel)?;
    copy.within.clone_from(&folder.inner);
    copy.load()?;

    let instructions = folder.instructions();
    let mut server = Server {
        copy,
        gate,
        hooks,
        prover,
        folder,
        base_tree,
        stand_in: if is_stand_in { Some(base) } else { None },
        session,
        options,
        progress,
        users_files: UsersFiles::default(),
        questions: VecDeque::new(),
        history: Vec::new(),
    };
    mcp::serve(&served::specs(), &instructions, cancel, |request| server.respond(request))
}

/// With the commit that has the settings and the hooks.
fn checked_out(session: &Session) -> Result<Option<(Repo, CommitId)>> {
    let Ok(repo) = session.repo() else { return Ok(None) };
    Ok(repo.commit_of("HEAD")?.map(|commit| (repo, commit)))
}

fn stand_in(session: &Session) -> Result<(Repo, CommitId)> {
    let root = match session.repo() {
        Ok(repo) => repo.root,
        Err(_) if Repo::is_absent(&session.dir, &session.cancel) => session.dir.clone(),
        Err(error) => return Err(error),
    };
    let root = root.canonicalize().context("find the folder")?;
    let objects = session.home()?.objects();
    // Some clients start their servers in `/`.
    let holds = |path: &Path| path.ancestors().any(|part| part.canonicalize().is_ok_and(|real| real == root));
    if dirs::home_dir().is_some_and(|home| holds(&home)) || holds(&objects) {
        return Err(Error::usage(
            format!("{} is not a git repository, and holds your home folder or the agent's", root.display()),
            "name the project's folder with -C DIR",
        ));
    }
    Repo::stand_in(&root, &objects, &session.cancel)
}
