//! A task's folder while it is tried. It takes its name only once it is known to be valid.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::super::Task;
use super::super::task::{File, INLINE, Manifest};
use crate::git::{Entry, Mode, Store};
use crate::proof::TestChanges;
use crate::types::{Context, Result, TreeId};

pub(super) struct Draft {
    pub root: PathBuf,
    _folder: TempDir,
}

impl Draft {
    /// With the files of `tree` as its `repo/`.
    pub fn new(suite: &Path, store: &Store, tree: &TreeId) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix(".draft-").tempdir_in(suite).context("create a task's folder")?;
        let draft = Self { root: folder.path().canonicalize().context("find a task's folder")?, _folder: folder };
        draft.export(store, store.listing(tree)?.iter().map(|file| (file.path.into(), file.entry())), "repo")?;
        Ok(draft)
    }

    pub fn hide(&self, store: &Store, tests: &TestChanges) -> Result<()> {
        let files = tests.files.iter().filter_map(|change| Some((change.path.clone(), change.after.clone()?)));
        self.export(store, files, "hidden")?;
        let mut inline = tests.inline.iter().cloned();
        inline.try_for_each(|(path, text)| {
            File { path, mode: Mode::File, bytes: text.into() }.write_in(&self.root.join(INLINE))
        })
    }

    /// The task as `agent eval` will read it.
    pub fn describe(&self, text: &str, manifest: &Manifest) -> Result<Task> {
        self.write("task.md", format!("{text}\n").as_bytes())?;
        self.write("task.toml", toml::to_string(manifest).context("encode task.toml")?.as_bytes())?;
        Task::read(&self.root, &self.root)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        fs::write(self.root.join(name), bytes).context(format!("write {name}"))
    }

    pub fn keep_as(self, folder: &Path) -> Result<()> {
        fs::rename(&self.root, folder).context(format!("create {}", folder.display()))
    }

    fn export(&self, store: &Store, entries: impl IntoIterator<Item = (String, Entry)>, name: &str) -> Result<()> {
        let folder = &self.root.join(name);
        fs::create_dir(folder).context(format!("create {}", folder.display()))?;
        let mut files = entries.into_iter().filter(|(_, entry)| entry.mode != Mode::Submodule);
        files.try_for_each(|(path, entry)| {
            File { path, mode: entry.mode, bytes: store.blob(&entry.id)? }.write_in(folder)
        })
    }
}
