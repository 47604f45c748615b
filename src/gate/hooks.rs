//! The commands that run before and after each tool call, as they are in the base commit.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use serde_json::json;

use super::{Gate, Stop};
use crate::types::text::{pattern, shell_word};
use crate::types::{Cancel, Error, Result, ToolCall};
use crate::workspace::{PrivateCheckout, Role, Workspace};

const HOOK_TIME: Duration = Duration::from_secs(300);
const SAID_BYTES: usize = 4000;

pub(super) struct Hooks {
    base: PrivateCheckout,
    cancel: Cancel,
}

impl Hooks {
    pub fn open(workspace: &Workspace, cancel: &Cancel) -> Result<Option<Self>> {
        let hooks = &workspace.rules.hooks;
        if hooks.before_tool.is_empty() && hooks.after_tool.is_empty() {
            return Ok(None);
        }
        let mut base = workspace.checkout(Role::Base, cancel)?;
        base.load(&workspace.store.tree_of(&workspace.base)?)?;
        hooks.before_tool.iter().try_for_each(|line| require_script("hooks.before_tool", line, &base))?;
        Ok(Some(Self { base, cancel: cancel.clone() }))
    }

    /// `line`, with each script that it runs taken from the base's checkout if it differs in `work`.
    fn pinned(&self, line: &str, work: &Path) -> String {
        let program = pattern(
            r#"((?:^|[;&|(\n])\s*(?:(?:\w+=\S*|env|exec|nice|time|timeout\s+\S+|(?:uv|poetry)\s+run)\s+)*(?:(?:\S*/)?(?:sh|bash|python[0-9.]*|node|ruby|perl)\s+(?:-\S+\s+)*)?)(["']?)([^\s;&|()<>"'/][^\s;&|()<>"']*)"#,
        );
        let pin = |found: &regex::Captures<'_>| {
            let (script, theirs) = (self.base.worktree.dir.join(&found[3]), work.join(&found[3]));
            let content = |file: &Path| {
                Some((file.metadata().ok().filter(|found| found.is_file())?.permissions(), fs::read(file).ok()?))
            };
            if !script.is_file() || !found[3].contains(['/', '.']) || content(&script) == content(&theirs) {
                return found[0].to_owned();
            }
            let script = script.to_string_lossy();
            format!(
                "{}{}{}",
                &found[1],
                &found[2],
                if found[2].is_empty() { shell_word(&script) } else { script.into_owned() }
            )
        };
        program.replace_all(line, pin).into_owned()
    }
}

/// A hook that cannot start would refuse everything, at the user's cost.
pub(super) fn require_script(setting: &str, line: &str, base: &PrivateCheckout) -> Result<()> {
    let Some(found) = pattern(r"\A\s*([\w.-]+(?:/[\w.-]+)+)(?:[ \t][^;&|\n]*)?\s*\z").captures(line) else {
        return Ok(());
    };
    let script = &found[1];
    let (fault, hint) = match base.worktree.dir.join(script).metadata() {
        Ok(found) if found.permissions().mode() & 0o111 != 0 => return Ok(()),
        Ok(_) => ("is not executable", format!("run `chmod +x {script}`, and commit that")),
        Err(_) => ("is missing", "commit it, or name a script of your own by its whole path".into()),
    };
    Err(Error::usage(format!("`{setting}` runs {script}, which {fault} in the base commit"), hint))
}

impl Gate<'_> {
    pub fn has_hooks(&self) -> bool {
        self.hooks.is_some()
    }

    /// These run in the base's checkout, so that nothing the model has changed can sway them.
    pub fn before_tool(&self, call: &ToolCall) -> Result<(), Stop> {
        let Some(Hooks { base, cancel }) = &self.hooks else { return Ok(()) };
        let input = json!({"tool": call.name, "arguments": call.arguments}).to_string();
        for line in &base.rules.hooks.before_tool {
            let ran = base.shell.command(line).input(input.clone()).timeout(HOOK_TIME).run(cancel)?;
            if !ran.succeeded() {
                return Err(Stop::Refused(format!(
                    "A hook blocked this call ({}).\n{}",
                    ran.ending(),
                    ran.excerpt(SAID_BYTES)
                )));
            }
        }
        Ok(())
    }

    /// These run in the model's checkout, and what they change has yet to be admitted. Returns the complaints of those
    /// that failed, or `None` if there are no such hooks.
    pub fn after_tool(&mut self, call: &ToolCall, result: &str) -> Result<Option<String>> {
        let Some(hooks) = self.hooks.as_ref().filter(|hooks| !hooks.base.rules.hooks.after_tool.is_empty()) else {
            return Ok(None);
        };
        self.checkout.provision()?;
        let (input, mut said) =
            (json!({"tool": call.name, "arguments": call.arguments, "result": result}).to_string(), String::new());
        for line in &hooks.base.rules.hooks.after_tool {
            let ran = self
                .checkout
                .shell
                .command(&hooks.pinned(line, &self.checkout.worktree.dir))
                .input(input.clone())
                .timeout(HOOK_TIME)
                .run(&hooks.cancel)?;
            if !ran.succeeded() {
                said += &format!(
                    "\nA hook failed ({}):\n{}",
                    ran.ending(),
                    self.checkout.relative(&ran.excerpt(SAID_BYTES))
                );
            }
        }
        Ok(Some(said))
    }
}
