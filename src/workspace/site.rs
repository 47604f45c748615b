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
}

impl Site {
    pub(super) fn open(workspace: &Workspace, dir: PathBuf, cancel: &Cancel) -> Result<Self> {
        let scratch = dir.with_extension("tmp");
        let shell = Shell::new(&dir, &scratch);
        let checkout = Checkout::open(&workspace.store, dir, cancel)?;
        Ok(Self { checkout, shell, scratch, head: workspace.base.clone() })
    }

    /// A command's output with paths as the tools take them, and the same from one checkout to the next.
    pub fn relative(&self, output: &str) -> String {
        output.replace(&format!("{}/", self.checkout.dir.display()), "")
    }

    /// Makes the checkout hold `tree` and nothing that an earlier command left behind.
    pub fn load(&mut self, tree: &str) -> Result<()> {
        remove(&self.scratch).and_then(|()| fs::create_dir(&self.scratch)).context("clear the scratch folder")?;
        self.checkout.reset(tree, &[])?;
        self.checkout.mount_git(&self.head)
    }
}
