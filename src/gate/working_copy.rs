//! The checkout that work is done in, and the last tree of it that passed the gate.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Stop;
use super::credentials::SETTING;
use super::scope::{self, Target};
use crate::git::{Listed, Store, TreeListing};
use crate::index::Index;
use crate::types::secret_files::SecretFiles;
use crate::types::{Cancel, Result, ToolCall, TreeId};
use crate::workspace::{PrivateCheckout, Role, Workspace};

pub(crate) struct WorkingCopy {
    pub checkout: PrivateCheckout,
    pub store: Arc<Store>,
    pub index: Index,
    pub secret_files: SecretFiles,
    /// The folder that [`Self::shown`] keeps to. Empty for the whole tree.
    pub within: PathBuf,
    pub(super) tree: TreeId,
    is_loaded: bool,
}

impl WorkingCopy {
    /// Leaves the checkout as an earlier run left it, so that [`Self::load`] can overlap the first request.
    pub fn open(workspace: &Workspace, tree: &TreeId, cancel: &Cancel) -> Result<Self> {
        Ok(Self {
            checkout: workspace.checkout(Role::Work, cancel)?,
            store: Arc::clone(&workspace.store),
            index: workspace.index.clone(),
            secret_files: SecretFiles::allowing(&workspace.rules.allowed_secret_files)?,
            within: PathBuf::new(),
            tree: tree.clone(),
            is_loaded: false,
        })
    }

    /// Must come before anything looks at the checkout. Only the first call does any work.
    pub fn load(&mut self) -> Result<()> {
        if !self.is_loaded {
            self.checkout.load(&self.tree)?;
            self.is_loaded = true;
        }
        Ok(())
    }

    pub fn tree(&self) -> &TreeId {
        &self.tree
    }

    /// Goes to a tree that holds nothing which has not passed the gate.
    pub fn return_to(&mut self, tree: &TreeId) -> Result<()> {
        self.tree = tree.clone();
        self.checkout.worktree.restore(tree)
    }

    /// The files in `listing`, without the folder that is withheld from the model.
    pub fn shown<'a>(&'a self, listing: &'a TreeListing) -> impl Iterator<Item = Listed<'a>> {
        let withheld = self.checkout.rules.withheld.as_ref();
        let within = listing.under(&self.within.to_string_lossy());
        within.filter(move |file| withheld.is_none_or(|folder| !Path::new(file.path).starts_with(folder)))
    }

    pub fn listing(&self) -> Result<Arc<TreeListing>> {
        self.store.listing(&self.tree)
    }

    /// Where a path that the model gave leads, if that is within bounds.
    pub fn locate(&self, path: &str) -> Result<Target, Stop> {
        scope::locate(&self.checkout.worktree.dir, &self.checkout.scratch, path).map_err(Stop::Refused)
    }

    /// [`Self::locate`], for a tool that reads or writes the file.
    pub fn locate_file(&self, path: &str) -> Result<Target, Stop> {
        let target = self.locate(path)?;
        let files = &self.secret_files;
        let is_secret = files.withholds(&target.name) || (files.withholds(path) && !files.allows(&target.name));
        if is_secret && !target.is_scratch {
            return Err(Stop::Refused(format!(
                "{path} is a secret file, so it is not read or changed unless {SETTING} names it."
            )));
        }
        Ok(target)
    }

    /// Writes a file in the scratch folder, and gives the model's name for it.
    pub fn write_scratch(&self, name: &str, bytes: &[u8]) -> Option<String> {
        let target = self.locate(&format!("$TMPDIR/{name}")).ok().filter(|target| target.is_scratch)?;
        write_atomically(&target.file, bytes).ok()?;
        Some(target.name)
    }

    pub fn is_dependency(&self, name: &str) -> bool {
        self.checkout.worktree.is_hidden(name)
    }

    /// Dependency folders are copied in only when they are needed, as they are once a call names a path in one.
    pub fn provide_named_dependencies(&mut self, calls: &[ToolCall]) -> Result<()> {
        let mut targets = calls.iter().filter_map(|call| self.locate(call.arguments.get("path")?.as_str()?).ok());
        if targets.any(|target| self.is_dependency(&target.name)) {
            self.checkout.provision()?;
        }
        Ok(())
    }
}

pub(super) fn write_atomically(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let new_mode = if bytes.starts_with(b"#!/") { 0o755 } else { 0o644 };
    let permissions = path.metadata().map_or(Permissions::from_mode(new_mode), |old| old.permissions());
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(permissions)?;
    file.persist(path)?;
    Ok(())
}
