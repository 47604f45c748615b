//! `prepare-commit-msg` and `commit-msg`, run as `git commit -m` runs them.

use std::fs;
use std::time::Duration;

use super::hook::GitHook;
use super::hook_managers::cannot_start;
use super::hook_needs::HookNeeds;
use crate::types::text::fenced;
use crate::types::{Cancel, CommitId, Context, Error, Event, Observer, Result, TreeId, limits};
use crate::workspace::{PrivateCheckout, Workspace};

const FILE: &str = ".git/COMMIT_EDITMSG";
const HOOKS: [(&str, &[&str]); 2] = [("prepare-commit-msg", &[FILE, "message"]), ("commit-msg", &[FILE])];
const SAID_BYTES: usize = 3000;

pub(crate) struct MessageHooks {
    hooks: Vec<(GitHook, HookNeeds, &'static [&'static str])>,
    base: CommitId,
    branch: String,
}

pub(crate) enum Wording {
    Taken(String),
    /// With what the hook said.
    Refused(String),
}

impl MessageHooks {
    /// `None` if the repository has neither. The commit will go on `branch`.
    pub fn find(workspace: &Workspace, branch: &str) -> Result<Option<Self>> {
        let mut hooks = Vec::new();
        for (name, arguments) in HOOKS {
            if let Some(hook) = GitHook::find(name, &workspace.store, &workspace.base)?
                && !hook.is_an_idle_shim()
            {
                let needs = hook.needs(workspace)?;
                hooks.push((hook, needs, arguments));
            }
        }
        Ok(if hooks.is_empty() {
            None
        } else {
            Some(Self { hooks, base: workspace.base.clone(), branch: branch.into() })
        })
    }

    /// `checkout` must be loaded again before anything else runs in it.
    pub(super) fn run(
        &self,
        checkout: &mut PrivateCheckout,
        head: &CommitId,
        tree: &TreeId,
        message: &str,
        observer: &dyn Observer,
        cancel: &Cancel,
    ) -> Result<Wording> {
        let limit = Duration::from_secs(checkout.rules.timeout_seconds);
        let mut message = message.to_owned();
        for (hook, needs, arguments) in &self.hooks {
            let name = hook.name;
            if let Some(failure) = hook.prepare(checkout, &self.base, tree)? {
                return Err(broken(name, &failure));
            }
            observer.see(Event::Note(&format!("Running the {name} hook")));
            let (_, process) = hook.ready(checkout, tree, needs, (&self.branch, head), arguments)?;
            let folder = &checkout.worktree.dir;
            fs::create_dir_all(folder.join(".git"))
                .and_then(|()| fs::write(folder.join(FILE), &message))
                .context("write the commit message")?;
            let finished = process.timeout(limit).run(cancel)?;
            let said = fenced("", &checkout.relative(&finished.excerpt(SAID_BYTES)));
            if cannot_start(&finished) {
                return Err(broken(name, &said));
            }
            if !finished.succeeded() {
                return Ok(Wording::Refused(format!("The {name} hook refused it ({}):\n{said}", finished.ending())));
            }
            // The hook may have left a link there, so only a confined command may read it.
            let written = checkout.shell.command(&format!("cat {FILE} 2>/dev/null")).timeout(limit).run(cancel)?.stdout;
            limits::SETTINGS.check("the commit message", written.len() as u64)?;
            message = hook.store.tidy_message(&written)?;
            if message.is_empty() {
                return Ok(Wording::Refused(format!("The {name} hook left it empty.")));
            }
        }
        Ok(Wording::Taken(message))
    }
}

fn broken(name: &str, output: &str) -> Error {
    Error::usage(
        format!("the {name} hook cannot start:\n{output}"),
        "install what it needs, or have `checks.setup` install it; `sandbox.read` shows it a program that lies in your home",
    )
}
