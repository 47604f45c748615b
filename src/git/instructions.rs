//! The files in which a project tells agents how to work in a folder.

use std::path::{Component, Path, PathBuf};

use super::{Entry, Guide, Mode, Store};
use crate::types::text::from_saved;
use crate::types::{Result, TreeId};

/// The first that a folder has stands.
const NAMES: [&str; 3] = ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"];
const MOST_LINKS: usize = 8;

impl Store {
    /// Those of `folder` itself. A line that is only `@FILE` gives way to that Markdown file's text.
    pub fn instructions(&self, tree: &TreeId, folder: &Path) -> Result<Option<Guide>> {
        for path in NAMES.map(|name| folder.join(name)) {
            let Some(own) = self.markdown(tree, &path)? else { continue };
            let mut text = String::new();
            for line in own.split_inclusive('\n') {
                let import = line.trim().strip_prefix('@').filter(|name| name.ends_with(".md"));
                let imported = import.map_or(Ok(None), |name| self.markdown(tree, &path.with_file_name(name)))?;
                text += &imported.map_or(line.into(), |imported| imported + "\n");
            }
            if !text.trim().is_empty() {
                return Ok(Some(Guide { path: path.to_string_lossy().into(), text }));
            }
        }
        Ok(None)
    }

    fn markdown(&self, tree: &TreeId, path: &Path) -> Result<Option<String>> {
        let Some(real) = self.resolve(tree, path)? else { return Ok(None) };
        Ok(self.read_settings(tree, &real)?.map(|bytes| from_saved(&bytes)))
    }

    /// `path` after the links at its end, unless they lead out of the tree.
    pub fn resolve(&self, tree: &TreeId, path: &Path) -> Result<Option<String>> {
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let Some(plain) = without_dots(&path) else { break };
            let Some(Entry { mode: Mode::Symlink, id }) = self.entry(tree, &plain)? else { return Ok(Some(plain)) };
            path = Path::new(&plain).with_file_name(&*String::from_utf8_lossy(&self.blob(&id)?));
        }
        Ok(None)
    }
}

fn without_dots(path: &Path) -> Option<String> {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => plain.push(name),
            Component::CurDir => {}
            Component::ParentDir if plain.pop() => {}
            _ => return None,
        }
    }
    plain.to_str().filter(|plain| !plain.is_empty()).map(Into::into)
}
