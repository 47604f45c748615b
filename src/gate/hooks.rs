//! The commands that run before and after each tool call, as they are in the base commit.

use serde_json::json;

use super::hook_checkout::{HOOK_TIME, HookCheckout};
use crate::ecosystem::CheckFiles;
use crate::ecosystem::steps::Steps;
use crate::ecosystem::tree::TreeFiles;
use crate::git::{Change, Mode};
use crate::types::text::{from_saved, shell_word};
use crate::types::{Cancel, Error, Result, ToolCall};
use crate::workspace::{PrivateCheckout, Workspace};

const SAID_BYTES: usize = 4000;

pub(crate) struct Hooks {
    base: HookCheckout,
    before_tool: Vec<String>,
    after_tool: Vec<String>,
    /// Those of the `after_tool` hooks.
    files: CheckFiles,
    cancel: Cancel,
}

impl Hooks {
    /// `None` if there are none.
    pub fn open(workspace: &Workspace, cancel: &Cancel) -> Result<Option<Self>> {
        let hooks = &workspace.rules.hooks;
        if hooks.before_tool.is_empty() && hooks.after_tool.is_empty() {
            return Ok(None);
        }
        let base = HookCheckout::new(workspace, cancel)?;
        for line in &hooks.before_tool {
            base.require_script("hooks.before_tool", line)?;
        }
        let files = base.store.listing(&base.tree)?;
        let read = |path: &str| Some(from_saved(&base.store.read(&base.tree, path).ok()??));
        let tree_files = TreeFiles { paths: &files.paths, read: &read };
        let steps: Vec<_> = hooks.after_tool.iter().map(|line| Steps::of(line, tree_files)).collect();
        let files = CheckFiles::of(&steps, tree_files);
        let before_tool = hooks.before_tool.clone();
        Ok(Some(Self { base, before_tool, after_tool: hooks.after_tool.clone(), files, cancel: cancel.clone() }))
    }

    /// Why the call is blocked, if it is. These run in the base's checkout, so that nothing the model has changed can
    /// sway them.
    pub fn before_tool(&self, call: &ToolCall) -> Result<Option<String>> {
        let input = json!({"tool": call.name, "arguments": call.arguments}).to_string();
        for line in &self.before_tool {
            let ran = self.base.run(line, &input)?;
            if !ran.succeeded() {
                return Ok(Some(format!("A hook blocked this call ({}).\n{}", ran.ending(), ran.excerpt(SAID_BYTES))));
            }
        }
        Ok(None)
    }

    /// These run in the model's checkout, and what they change has yet to be admitted. Returns the complaints of those
    /// that failed, or `None` if there are no such hooks.
    pub fn after_tool(&self, work: &mut PrivateCheckout, call: &ToolCall, result: &str) -> Result<Option<String>> {
        let lines = &self.after_tool;
        if lines.is_empty() {
            return Ok(None);
        }
        work.provision()?;
        let mut changes = self.base.store.changes(&self.base.tree, &work.worktree.tree()?)?;
        changes.retain(|change| self.belongs_to_a_hook(change));
        let base = self.base.loaded()?;
        self.move_files(work, changes.iter().enumerate().map(|(number, change)| swapped_in(base, number, change)))?;

        let input = json!({"tool": call.name, "arguments": call.arguments, "result": result}).to_string();
        let mut said = String::new();
        for line in lines {
            let ran = work.shell.command(line).input(input.clone()).timeout(HOOK_TIME).run(&self.cancel)?;
            if !ran.succeeded() {
                said += &format!("\nA hook failed ({}):\n{}", ran.ending(), work.relative(&ran.excerpt(SAID_BYTES)));
            }
        }
        self.move_files(work, changes.iter().enumerate().map(|(number, change)| swapped_back(number, change)))?;
        Ok(Some(said))
    }

    fn belongs_to_a_hook(&self, change: &Change) -> bool {
        let path = &change.path;
        let mode = change.before.as_ref().map(|entry| entry.mode);
        let is_script = mode == Some(Mode::Executable) || (mode.is_some() && path.ends_with(".sh"));
        self.files.covers(path) || self.files.runs(path) || (is_script && self.files.may_run(path, true))
    }

    /// In the sandbox, since a link in the model's checkout could lead anywhere.
    fn move_files(&self, work: &PrivateCheckout, lines: impl Iterator<Item = String>) -> Result<()> {
        let script: String = lines.collect();
        if script.is_empty() {
            return Ok(());
        }
        let moved = work.shell.command(&format!("set -e\n{script}")).timeout(HOOK_TIME).run(&self.cancel)?;
        if moved.succeeded() {
            return Ok(());
        }
        Err(Error::outside(format!("cannot run the hooks as the base has them: {}", moved.excerpt(SAID_BYTES))))
    }
}

/// Shell text that puts the model's version of a file aside, and the base's in its place.
fn swapped_in(base: &PrivateCheckout, number: usize, change: &Change) -> String {
    let path = shell_word(&format!("./{}", change.path));
    let mut line = String::new();
    if change.after.is_some() {
        line += &format!("mv -f {path} \"$TMPDIR/.hook-file-{number}\"\n");
    }
    if change.before.is_some() {
        let original = shell_word(&base.worktree.dir.join(&change.path).to_string_lossy());
        line += &format!("mkdir -p \"$(dirname {path})\"\ncp -P {original} {path}\n");
    }
    line
}

fn swapped_back(number: usize, change: &Change) -> String {
    let path = shell_word(&format!("./{}", change.path));
    match change.after {
        Some(_) => format!("mv -f \"$TMPDIR/.hook-file-{number}\" {path}\n"),
        None => format!("rm -f {path}\n"),
    }
}
