//! Answers one call in the private copy, and writes what passes the gate to the user's folder.

use std::collections::VecDeque;
use std::sync::Arc;

use super::paths::Folder;
use super::progress::Progress;
use super::proof;
use crate::gate::{Gate, Hooks, Stop, WorkingCopy};
use crate::journal::{Held, Pending};
use crate::mcp::{Content, Request, Response, Servers};
use crate::proof::Prover;
use crate::task::users_files::UsersFiles;
use crate::task::verify::{base_of_the_folder, verify_folder};
use crate::task::{Session, write_back};
use crate::tools::{self, Answer, CallEffects, served};
use crate::types::secrets::redact;
use crate::types::text::{clip, list, pattern};
use crate::types::{
    Approval, Cancel, CommitId, Decision, Event, Message, Observer, Options, Outcome, Reply, Result, ToolCall, TreeId,
};
use crate::workspace::GitView;

const RESULT_BYTES: usize = 40_000;
const MOST_QUESTIONS: usize = 32;
const MOST_MESSAGES: usize = 1000;
const NO_HISTORY: &str = "Nothing was done: commands run in a copy of the folder, whose commits, branches, tags and stash \
    never reach the user's repository. Every change that this one made to files was undone. Run it outside this server.";
const NO_INDEX: &str = "\nThis ran in a copy of the folder: the user's index is as it was.";

pub(super) struct Server<'a> {
    pub copy: WorkingCopy,
    pub gate: Gate<'a>,
    pub hooks: Option<Hooks>,
    pub prover: Prover,
    pub folder: Folder,
    pub base_tree: TreeId,
    /// For a folder that has no commit, or is no repository: the commit of what it held at the start.
    pub stand_in: Option<CommitId>,
    pub session: &'a Session,
    pub options: &'a Options,
    pub progress: Arc<Progress>,
    pub users_files: UsersFiles,
    pub questions: VecDeque<Question>,
    /// The last calls, with their results.
    pub history: Vec<Message>,
}

/// A call that waits for the user, with the tree that it was made on.
pub(super) struct Question {
    ticket: String,
    call: ToolCall,
    tree: TreeId,
    pending: Pending,
}

impl Server<'_> {
    pub fn respond(&mut self, request: Request) -> Response {
        self.progress.report_to(request.progress.clone());
        self.progress.see(Event::Call { tool: &request.call.name, subject: &tools::subject(&request.call) });
        let mut held = None;
        let mut structured = None;
        let result = served::base_to_verify(&request.call).and_then(|base| match base {
            Some(base) => {
                let outcome = self.verify(base, &request)?;
                structured = Some(proof::as_json(&outcome));
                Ok(proof::in_words(&outcome).into())
            }
            None => self.carry_out(&request, &mut held),
        });
        let (Answer { text, images }, is_error) = match result {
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
        Response::Done(Content { text: tools::fitted(&self.copy, &text, RESULT_BYTES), images, is_error, structured })
    }

    fn verify(&mut self, base: &str, request: &Request) -> Result<Outcome, Stop> {
        tools::require_no_block(self.hooks.as_ref(), &request.call)?;
        let session = Session {
            observer: Arc::clone(&self.progress) as _,
            cancel: request.cancel.clone(),
            ..Session::new(self.session.dir.clone(), self.session.env.clone())
        };
        let repo = self.copy.store.repo.clone();
        let base = match &self.stand_in {
            Some(commit) if ["", "HEAD"].contains(&base) => commit.clone(),
            Some(_) => return Err(Stop::Refused("This folder has no commits, so leave out `base`.".into())),
            None => base_of_the_folder(&repo, if base.is_empty() { None } else { Some(base) })?,
        };
        Ok(verify_folder(&session, repo, &base, self.options)?)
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
            None => self.users_files.tree(&self.copy.store, &self.copy.secret_files, &self.base_tree)?,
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
        let line = call.arguments.get("command").and_then(|line| line.as_str());
        if line.is_some() {
            self.mount_users_git()?;
        }
        let mut result = self.run(&call, &tree, held, &request.cancel);
        if let Some(line) = line
            && !matches!(result, Err(Stop::Failed(_)))
        {
            // `git stash` would take the user's work to a place that does not last.
            if !self.copy.checkout.has_refs_as_mounted() {
                self.copy.return_to(&tree)?;
                return Err(Stop::Refused(NO_HISTORY.into()));
            }
            if let Ok(answer) = &mut result
                && pattern!(r"\bgit\b.* (add|rm|mv|reset|restore)\b").is_match(line)
            {
                answer.text += NO_INDEX;
            }
        }
        if let Ok(answer) = &result {
            self.remember(call, &answer.text);
        }
        if *self.copy.tree() != tree && !matches!(result, Err(Stop::Failed(_))) {
            self.write_back(&tree)?;
        }
        result
    }

    /// Writes the way from `before` to the accepted tree, unless the user's files have changed there too.
    fn write_back(&mut self, before: &TreeId) -> Result<(), Stop> {
        let now = self.users_files.fresh_tree(&self.copy.store, &self.copy.secret_files, &self.base_tree)?;
        let store = &self.copy.store;
        let changes = store.changes(before, self.copy.tree())?;
        let theirs = store.changes(before, &now)?;
        let blocked = write_back::blocked(&store.repo.root, &changes);
        let paths = changes.iter().map(|change| &change.path);
        let clashes: Vec<_> =
            paths.filter(|path| blocked.contains(path) || theirs.iter().any(|one| one.path == **path)).collect();
        if !clashes.is_empty() {
            let names = list(&clashes, 10);
            return Err(Stop::Refused(format!(
                "Nothing was written: {names} changed in the folder meanwhile, or is not served. Read it again."
            )));
        }
        Ok(write_back::write_all(&self.copy, changes)?)
    }

    /// With another `HEAD` or index, `git reset --hard` would delete what it leaves alone in the user's folder.
    fn mount_users_git(&mut self) -> Result<()> {
        let repo = &self.copy.store.repo;
        let head = if self.stand_in.is_some() { None } else { repo.commit_of("HEAD")? };
        self.copy.checkout.git_view = head.map_or(GitView::NoRepository, GitView::Users);
        self.copy.checkout.mount_git()
    }

    fn remember(&mut self, call: ToolCall, text: &str) {
        self.history.drain(..self.history.len().saturating_sub(MOST_MESSAGES));
        let result =
            Message::Tool { call_id: call.id.clone(), name: call.name.clone(), text: text.into(), images: Vec::new() };
        self.history.extend([Message::Assistant(Reply { calls: vec![call], ..Reply::default() }), result]);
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
            observer: &*self.progress,
            cancel,
            context_budget: RESULT_BYTES,
            tree_at_reply: tree,
            history: &self.history,
            effects: CallEffects { held: held.take(), ..CallEffects::default() },
        };
        let result = served::run(&mut context, call);
        let CallEffects { held: still_held, moved_to_ignored, .. } = context.effects;
        *held = still_held;
        if moved_to_ignored.is_empty() {
            return result;
        }
        self.copy.return_to(tree)?;
        Err(Stop::Refused(format!(
            "Nothing was done: files that git ignores are never written to the user's folder, so this would delete {}.",
            list(&moved_to_ignored, 20)
        )))
    }
}

fn shown(approval: &Approval) -> String {
    match approval {
        Approval::Diff(diff) => format!("Apply this change?\n{diff}"),
        Approval::Command(line) => format!("Run this command?\n{line}"),
    }
}
