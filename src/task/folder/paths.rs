//! A client names paths from the folder that it was given. The tools take them from the root of the repository.

use std::path::{Path, PathBuf};

use crate::gate::{Stop, WorkingCopy};
use crate::types::text::shell_word;
use crate::types::{Bounds, Context, Result, ToolCall};

pub(super) struct Folder {
    root: PathBuf,
    /// From the root. Empty if the whole repository is served.
    pub inner: PathBuf,
}

impl Folder {
    pub fn new(root: &Path, dir: &Path) -> Result<Self> {
        let [root, dir] = [root, dir].map(|path| path.canonicalize().context(format!("find {}", path.display())));
        let root = root?;
        let inner = dir?.strip_prefix(&root).context("place the folder in its repository")?.to_owned();
        Ok(Self { root, inner })
    }

    fn subfolder(&self) -> Option<String> {
        Some(self.inner.to_string_lossy().into_owned()).filter(|name| !name.is_empty())
    }

    pub fn bounds(&self) -> Option<Bounds> {
        let name = self.subfolder()?;
        let only = vec![format!("{}/**", globset::escape(&name))];
        Some(Bounds { only, why: format!("only {name}/ is served"), ..Bounds::default() })
    }

    pub fn instructions(&self) -> String {
        format!(
            "These tools work on {}. A change is checked for scope, syntax and credentials before it is written. \
             Commands run in a sandboxed copy, and files that git ignores are never written. Nothing reaches \
             the index, the stash or the branches. `verify` proves the folder, whichever tools edited it: call it \
             before you say that a change is done.",
            self.root.join(&self.inner).components().as_path().display()
        )
    }

    /// The call as the tools take it, unless it leads out of the folder.
    pub fn translate(&self, copy: &WorkingCopy, call: &ToolCall) -> Result<ToolCall, Stop> {
        let mut call = call.clone();
        let given = call.arguments.get("path").and_then(|path| path.as_str()).map(String::from);
        let path = self.anchored(given.as_deref().unwrap_or_default());
        if let Some(name) = self.subfolder() {
            let target = copy.locate(&path)?;
            if !target.is_scratch && !Path::new(&target.name).starts_with(&self.inner) {
                return Err(Stop::Refused(format!(
                    "{} is outside {name}/, the folder that is served.",
                    given.unwrap_or(path)
                )));
            }
            if let Some(line) = call.arguments.get_mut("command").filter(|line| line.is_string()) {
                *line = format!("cd ./{} && {}", shell_word(&name), line.as_str().unwrap_or_default()).into();
            }
        }
        if given.is_some() || ["list_files", "search_code"].contains(&call.name.as_str()) {
            call.arguments.insert("path".into(), path.into());
        }
        Ok(call)
    }

    fn anchored(&self, given: &str) -> String {
        let path = Path::new(given);
        // Results name files from the root, so such a name is taken back as it is.
        let is_from_root = path.starts_with(&self.inner) && !self.root.join(&self.inner).join(&self.inner).exists();
        match path.strip_prefix(&self.root) {
            Ok(rest) => rest.to_string_lossy().into_owned(),
            Err(_) if is_from_root || given.starts_with(['$', '~']) => given.into(),
            Err(_) => self.inner.join(path).to_string_lossy().into_owned(),
        }
    }
}
