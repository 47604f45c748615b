//! The checkout of the base in which hooks run. It is loaded only when the first of them does.

use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::git::{Mode, Store};
use crate::process::Finished;
use crate::shell::Script;
use crate::types::{Cancel, Error, Result, TreeId};
use crate::workspace::{CheckoutOpener, PrivateCheckout, Role, Workspace};

pub(super) const HOOK_TIME: Duration = Duration::from_secs(300);

pub(super) struct HookCheckout {
    pub store: Arc<Store>,
    pub tree: TreeId,
    opener: CheckoutOpener,
    checkout: OnceLock<PrivateCheckout>,
    cancel: Cancel,
}

impl HookCheckout {
    pub fn new(workspace: &Workspace, cancel: &Cancel) -> Result<Self> {
        Ok(Self {
            store: Arc::clone(&workspace.store),
            tree: workspace.store.tree_of(&workspace.base)?,
            opener: workspace.opener(Role::Base),
            checkout: OnceLock::new(),
            cancel: cancel.clone(),
        })
    }

    pub fn loaded(&self) -> Result<&PrivateCheckout> {
        if let Some(checkout) = self.checkout.get() {
            return Ok(checkout);
        }
        let mut checkout = self.opener.open(&self.cancel)?;
        checkout.load(&self.tree)?;
        Ok(self.checkout.get_or_init(|| checkout))
    }

    pub fn run(&self, line: &str, input: &str) -> Result<Finished> {
        self.loaded()?.shell.command(line).input(input).timeout(HOOK_TIME).run(&self.cancel)
    }

    /// A hook that cannot start would refuse everything, at the user's cost.
    pub fn require_script(&self, setting: &str, line: &str) -> Result<()> {
        let commands = Script::parse(line).commands;
        let [command] = &commands[..] else { return Ok(()) };
        let command = command.unwrapped();
        let Some(word) = command.words.first() else { return Ok(()) };
        let script = &word.text;
        if word.expands || !script.contains('/') || script.starts_with(['/', '~']) {
            return Ok(());
        }
        let files = self.store.listing(&self.tree)?;
        if files.find(script.trim_start_matches("./")).is_some_and(|file| file.mode == Mode::Executable) {
            return Ok(());
        }
        // It may lie behind a link, or in a submodule.
        let (fault, hint) = match self.loaded()?.worktree.dir.join(script).metadata() {
            Ok(found) if found.permissions().mode() & 0o111 != 0 => return Ok(()),
            Ok(_) => ("is not executable", format!("run `chmod +x {script}`, and commit that")),
            Err(_) => ("is missing", "commit it, or name a script of your own by its whole path".into()),
        };
        Err(Error::usage(format!("`{setting}` runs {script}, which {fault} in the base commit"), hint))
    }
}
