//! The files in which a project tells agents how to work in a folder.

use std::path::{Component, Path, PathBuf};

use pulldown_cmark::{Event, Parser, Tag};

use super::{Entry, Guide, Mode, Store};
use crate::types::text::{from_saved, pattern};
use crate::types::{Result, TreeId};

/// The first that a folder has stands.
const NAMES: [&str; 3] = ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"];
const MOST_LINKS: usize = 8;
const MOST_IMPORTS: usize = 20;

impl Store {
    /// Those of `folder` itself. The Markdown files that it names as `@FILE` follow.
    pub fn instructions(&self, tree: &TreeId, folder: &Path) -> Result<Option<Guide>> {
        for path in NAMES.map(|name| folder.join(name)) {
            let Some(own) = self.markdown(tree, &path)? else { continue };
            let mut text = own.clone();
            for name in imports(&own) {
                if let Some(imported) = self.markdown(tree, &path.with_file_name(name))? {
                    text += &format!("\n@{name}:\n{imported}");
                }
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

/// Each once, and none that stands in code.
fn imports(text: &str) -> Vec<&str> {
    let code = Parser::new(text).into_offset_iter();
    let code = code.filter(|(event, _)| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))));
    let code: Vec<_> = code.map(|(_, range)| range).collect();
    let mut names = Vec::new();
    for name in pattern!(r"(?:^|[\s(])@(\S+\.md)\b").captures_iter(text).filter_map(|found| found.get(1)) {
        if !code.iter().any(|range| range.contains(&name.start())) && !names.contains(&name.as_str()) {
            names.push(name.as_str());
        }
    }
    names.truncate(MOST_IMPORTS);
    names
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
