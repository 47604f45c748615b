use std::fs;
use std::path::PathBuf;

use super::Workspace;
use crate::git::{Checkout, remove};
use crate::process::Shell;
use crate::types::{Cancel, Context, Result};

/// One private checkout, with the shell that runs commands in it.
pub(crate) struct Site {
    pub checkout: Checkout,
    pub shell: Shell,
    /// The commands' `TMPDIR`, which lies outside the tree.
    pub scratch: PathBuf,
    head: String,
    setup: Option<String>,
    is_set_up: bool,
    cancel: Cancel,
}

impl Site {
    pub(super) fn open(workspace: &Workspace, dir: PathBuf, cancel: &Cancel) -> Result<Self> {
        let scratch = dir.with_extension("tmp");
        let shell = Shell::new(&dir, &scratch);
        let checkout = Checkout::open(&workspace.store, dir, cancel)?;
        Ok(Self {
            checkout,
            shell,
            scratch,
            head: workspace.base.clone(),
            setup: workspace.rules.setup.clone(),
            is_set_up: false,
            cancel: cancel.clone(),
        })
    }

    /// A command's output with paths as the tools take them, and the same from one checkout to the next.
    pub fn relative(&self, output: &str) -> String {
        output.replace(&format!("{}/", self.checkout.dir.display()), "")
    }

    /// Makes the checkout hold `tree` and nothing that an earlier command left behind.
    pub fn load(&mut self, tree: &str) -> Result<()> {
        remove(&self.scratch).and_then(|()| fs::create_dir(&self.scratch)).context("clear the scratch folder")?;
        self.reload(tree)
    }

    /// [`Self::load`], but the scratch folder stays as it is.
    pub fn reload(&mut self, tree: &str) -> Result<()> {
        self.is_set_up = false;
        self.checkout.reset(tree, &[])?;
        self.checkout.mount_git(&self.head)
    }

    /// Makes the checkout ready for commands. `Some` is a set-up that failed, with its output.
    pub fn provision(&mut self) -> Result<Option<String>> {
        let Some(setup) = self.setup.as_ref().filter(|_| !self.is_set_up) else { return Ok(None) };
        let finished = self.shell.command(setup).run(&self.cancel)?;
        self.is_set_up = finished.succeeded();
        Ok((!self.is_set_up).then(|| format!("`{setup}` failed ({}):\n{}", finished.ending(), finished.excerpt(4000))))
    }

    /// Changes when something outside the tree does that can change a verdict.
    pub fn fingerprint(&self) -> String {
        self.setup.clone().unwrap_or_default()
    }
}
