//! `agent mcp`. Each call runs in a private copy of the user's folder, and only what passes the gate is copied back.

mod paths;
mod write_back;

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Mutex;

use super::Session;
use super::project::{Project, Purpose};
use crate::gate::{Approvals, Gate, Hooks, Stop, WorkingCopy};
use crate::git::Repo;
use crate::journal::{Held, Pending};
use crate::mcp::{self, Content, Request, Response, Servers};
use crate::proof::Prover;
use crate::tools::{self, Answer, Left, served};
use crate::types::secrets::redact;
use crate::types::text::clip;
use crate::types::{
    Approval, Approver, Cancel, CommitId, Context, Decision, Error, Event, Observer, Options, Result, ToolCall, TreeId,
};
use paths::Folder;

const RESULT_BYTES: usize = 40_000;
const MOST_QUESTIONS: usize = 32;

/// Serves the tools on standard input and output, until the input ends.
pub(crate) fn serve_folder(session: &Session, options: &Options) -> Result<()> {
    let cancel = &session.cancel;
    let observer = &*session.observer;
    let (repo, base) = repository_or_stand_in(session)?;
    let folder = Folder::new(&repo.root, &session.dir)?;
    let mut project = Project::open(session, repo, &base, options)?;
    let base_tree = project.store.tree_of(&base)?;
    project.detect_tests(session, &[&base_tree])?;
    project.trim_checkouts(observer);
    let workspace = project.workspace(session)?;
    let purpose = Purpose { base_tree: &base_tree, allow_test_edits: true, will_commit: false };
    let prover = project.prover(&workspace, purpose, &session.observer, cancel)?;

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
    let mut desk =
        Desk { copy, gate, hooks, prover, folder, base_tree, observer, seen: None, questions: VecDeque::new() };
    mcp::serve(&served::specs(), &instructions, cancel, |request| desk.respond(request))
}

/// With the commit that has the settings and the hooks.
fn repository_or_stand_in(session: &Session) -> Result<(Repo, CommitId)> {
    let root = match session.repo() {
        Ok(repo) => match repo.commit_of("HEAD")? {
            Some(commit) => return Ok((repo, commit)),
            None => repo.root,
        },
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

struct Desk<'a> {
    copy: WorkingCopy,
    gate: Gate<'a>,
    hooks: Option<Hooks>,
    prover: Prover,
    folder: Folder,
    base_tree: TreeId,
    observer: &'a dyn Observer,
    /// The user's files at the last look: their stamp and their tree.
    seen: Option<(u64, TreeId)>,
    questions: VecDeque<Question>,
}

/// A call that waits for the user, with the tree that it was made on.
struct Question {
    ticket: String,
    call: ToolCall,
    tree: TreeId,
    pending: Pending,
}

impl Desk<'_> {
    fn respond(&mut self, request: Request) -> Response {
        self.observer.see(Event::Call { tool: &request.call.name, subject: &tools::subject(&request.call) });
        let mut held = None;
        let (Answer { text, images }, is_error) = match self.carry_out(&request, &mut held) {
            Ok(answer) => (answer, false),
            Err(Stop::Wait { approval, .. }) if request.can_ask => {
                return self.ask(request.call, Pending { approval, held });
            }
            Err(Stop::Wait { approval, .. }) => {
                let advice = "This was not done: it needs the user's approval, and this client cannot ask for it. \
                              The user can start the server as `agent mcp --yes`.";
                (format!("{advice}\n\n{}", shown(&approval)).into(), true)
            }
            Err(Stop::Refused(why) | Stop::Rejected(why)) => (why.into(), true),
            Err(Stop::Failed(error)) => {
                // A command that was cut short may have left changes that no gate has seen.
                let tree = self.copy.tree().to_owned();
                (self.copy.checkout.reload(&tree).err().unwrap_or(error).to_string().into(), true)
            }
        };
        Response::Done(Content { text: tools::fitted(&self.copy, &text, RESULT_BYTES), images, is_error })
    }

    fn ask(&mut self, call: ToolCall, pending: Pending) -> Response {
        let text = shown(&pending.approval);
        let ticket = format!("{:032x}", fastrand::u128(..));
        self.questions.truncate(MOST_QUESTIONS - 1);
        self.questions.push_front(Question { ticket: ticket.clone(), call, tree: self.copy.tree().clone(), pending });
        Response::Question { text: clip(&redact(&text), RESULT_BYTES).into(), ticket }
    }

    fn carry_out(&mut self, request: &Request, held: &mut Option<Held>) -> Result<Answer, Stop> {
        request.cancel.check()?;
        self.gate.approvals.decided = None;
        let tree = match &request.answer {
            None => self.users_tree()?,
            Some((ticket, is_yes)) => {
                let place = self.questions.iter().position(|one| one.ticket == *ticket && one.call == request.call);
                let question = place.and_then(|place| self.questions.remove(place));
                let Question { tree, pending, .. } = question
                    .ok_or_else(|| Stop::Refused("That answer fits no open question. Make the call afresh.".into()))?;
                let decision = if *is_yes { Decision::Approve } else { Decision::Reject(String::new()) };
                self.gate.approvals.decided = Some((pending.approval, decision));
                *held = pending.held;
                tree
            }
        };
        if *self.copy.tree() != tree {
            self.copy.return_to(&tree)?;
        }
        let call = self.folder.translate(&self.copy, &request.call)?;
        let result = self.run(&call, &tree, held, &request.cancel);
        if *self.copy.tree() != tree && !matches!(result, Err(Stop::Failed(_))) {
            self.seen = None;
            let now = self.users_tree()?;
            write_back::apply(&self.copy, &tree, &now)?;
        }
        result
    }

    fn run(
        &mut self,
        call: &ToolCall,
        tree: &TreeId,
        held: &mut Option<Held>,
        cancel: &Cancel,
    ) -> Result<Answer, Stop> {
        let mut context = tools::Context {
            copy: &mut self.copy,
            gate: &mut self.gate,
            hooks: self.hooks.as_ref(),
            prover: &self.prover,
            servers: &Servers::default(),
            cancel,
            context_budget: RESULT_BYTES,
            tree_at_reply: tree,
            left: Left { held: held.take(), ..Left::default() },
        };
        let result = served::run(&mut context, call);
        *held = context.left.held;
        result
    }

    /// The user's files as they are now, but for the secret and the oversized ones that git does not track.
    fn users_tree(&mut self) -> Result<TreeId> {
        let store = &self.copy.store;
        let is_there = |path: &String| store.repo.root.join(path).symlink_metadata().is_ok();
        let (overlooked, absent): (Vec<_>, Vec<_>) = store.repo.overlooked()?.into_iter().partition(is_there);
        let stamp = store.working_stamp(&overlooked)?;
        if let Some((_, tree)) = self.seen.as_ref().filter(|(seen, _)| *seen == stamp) {
            return Ok(tree.clone());
        }
        let left_out = store.repo.unserved(|path| self.copy.secret_files.withholds(path))?;
        let tree = store.working_tree(&self.base_tree, &left_out, &absent)?;
        self.seen = Some((stamp, tree.clone()));
        Ok(tree)
    }
}

fn shown(approval: &Approval) -> String {
    match approval {
        Approval::Diff(diff) => format!("Apply this change?\n{diff}"),
        Approval::Command(line) => format!("Run this command?\n{line}"),
    }
}
