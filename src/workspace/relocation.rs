//! Makes what points at the user's checkout point at a private one.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use serde_json::json;

use crate::git::remove;
use crate::types::text::{pattern, shell_word};
use crate::types::{Context, Result};

/// Where Python packages are added for a project that has no virtual environment in its checkout.
pub(super) const ADDED_PACKAGES: &str = "__pypackages__";
const PYTHON_HOOK: &str = include_str!("sitecustomize.py");
const PATH_VARIABLES: [&str; 9] = [
    "PATH",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "PYTHONPATH",
    "NODE_PATH",
    "GEM_HOME",
    "GEM_PATH",
    "CPATH",
    "LD_LIBRARY_PATH",
];
const LARGEST_SCRIPT: u64 = 1 << 20;
/// Older kernels read no more of a `#!` line.
const LONGEST_INTERPRETER: usize = 125;

pub(super) struct Relocation {
    theirs: PathBuf,
    ours: PathBuf,
    /// From where to where: the checkout, and each dependency folder that is a link.
    moves: Vec<(PathBuf, PathBuf)>,
}

impl Relocation {
    pub fn new(theirs: &Path, ours: &Path, dependencies: &[String]) -> Self {
        let links = dependencies.iter().filter(|path| theirs.join(path).is_symlink());
        let linked = links.filter_map(|path| Some((theirs.join(path).canonicalize().ok()?, ours.join(path))));
        let moves = [(theirs.into(), ours.into())].into_iter().chain(linked).collect();
        Self { theirs: theirs.into(), ours: ours.into(), moves }
    }

    pub fn environment(&self, mut env: BTreeMap<String, OsString>) -> BTreeMap<String, OsString> {
        let hook = self.hook_folder();
        for name in PATH_VARIABLES {
            let given = env.get(name).into_iter().flat_map(std::env::split_paths);
            let moved = given.map(|path| self.moved(&path).unwrap_or(path));
            let paths: Vec<_> = (name == "PYTHONPATH").then(|| hook.clone()).into_iter().chain(moved).collect();
            if let (false, Ok(joined)) = (paths.is_empty(), std::env::join_paths(paths)) {
                env.insert(name.into(), joined);
            }
        }
        env
    }

    /// A check's command, such that neither a path into the user's checkout nor a `PYTHONPATH=` of its own leads past
    /// the candidate.
    pub fn command(&self, line: &str) -> String {
        let known = pattern(&format!(
            r#"(^|[\s=:;&|(<'"])((?:{}|/)[^\s=:;&|()<>'"]*)"#,
            regex::escape(&self.theirs.to_string_lossy())
        ));
        let own_folder = self.ours.parent().unwrap_or(&self.ours);
        let relocate = |found: &regex::Captures<'_>| {
            let path = Path::new(&found[2]);
            let is_a_program =
                || path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
            match self.moved(path).filter(|ours| !path.starts_with(own_folder) && (ours.exists() || !is_a_program())) {
                Some(ours) => {
                    format!("{}{}", &found[1], in_place(&ours, &line[..found.get(2).map_or(0, |path| path.start())]))
                }
                None => found[0].to_owned(),
            }
        };
        let line = known.replace_all(line, relocate);
        let with_the_hook = |found: &regex::Captures<'_>| {
            let before = &line[..found.get(0).map_or(0, |whole| whole.start())];
            format!("PYTHONPATH={}:{}", in_place(&self.hook_folder(), before), &found[1])
        };
        pattern(r"\bPYTHONPATH=([^\s;&])").replace_all(&line, with_the_hook).into_owned()
    }

    /// An environment outside the repository cannot be rewritten, so Python is redirected as it starts.
    pub fn write_python_hook(&self, has_setup: bool) -> Result<()> {
        let folder = self.hook_folder();
        let [theirs, ours, added] =
            [&self.theirs, &self.ours, &self.ours.join(ADDED_PACKAGES)].map(|path| json!(path.to_string_lossy()));
        let has_setup = if has_setup { "True" } else { "False" };
        let hook =
            format!("{PYTHON_HOOK}\n\nredirect({theirs}, {ours}, {added}, {has_setup})\nrun_the_shadowed_hook()\n");
        remove(&folder)
            .and_then(|()| fs::create_dir(&folder))
            .and_then(|()| fs::write(folder.join("sitecustomize.py"), hook))
            .context(format!("write to {}", folder.display()))
    }

    pub fn hook_folder(&self) -> PathBuf {
        self.ours.with_extension("python")
    }

    /// Copies one file, link or empty folder. Says whether it was a file, and is the same byte for byte.
    pub fn copy(&self, from: &Path, found: &Metadata, to: &Path) -> io::Result<bool> {
        if found.is_dir() {
            return fs::create_dir_all(to).map(|()| false);
        }
        remove(to)?;
        if found.is_symlink() {
            return std::os::unix::fs::symlink(self.link_target(from)?, to).map(|()| false);
        }
        let text = (found.len() <= LARGEST_SCRIPT && may_name_paths(from)).then(|| fs::read_to_string(from).ok());
        match text.flatten().and_then(|text| self.rewritten(&text)) {
            Some(text) => {
                fs::write(to, text).and_then(|()| fs::set_permissions(to, found.permissions())).map(|()| false)
            }
            // This shares the blocks where the file system can.
            None => fs::copy(from, to).map(|_| true),
        }
    }

    fn moved(&self, path: &Path) -> Option<PathBuf> {
        let moved = |path: &Path| {
            self.moves.iter().find_map(|(from, to)| Some(to.iter().chain(path.strip_prefix(from).ok()?).collect()))
        };
        path.is_absolute().then(|| moved(path).or_else(|| moved(&path.canonicalize().ok()?)))?
    }

    fn link_target(&self, link: &Path) -> io::Result<PathBuf> {
        let mut target = link.parent().unwrap_or(link).canonicalize()?;
        let written = fs::read_link(link)?;
        for part in written.components() {
            match part {
                Component::ParentDir => drop(target.pop()),
                part => target.push(part),
            }
        }
        Ok(self.moved(&target).unwrap_or(target))
    }

    fn rewritten(&self, original: &str) -> Option<String> {
        let mut text = original.to_owned();
        for (from, to) in &self.moves {
            text = replace_path(&text, from.to_str()?, to.to_str()?);
        }
        (text != original).then(|| with_runnable_interpreter(text, &self.ours))
    }
}

/// `path` as it must be written after `before`, which may have opened a quotation.
fn in_place(path: &Path, before: &str) -> String {
    let open = before.chars().fold(None, |open, c| match (open, c) {
        (None, '"' | '\'') => Some(c),
        _ => open.filter(|quote| *quote != c),
    });
    if open.is_some() { path.to_string_lossy().into_owned() } else { shell_word(&path.to_string_lossy()) }
}

/// Scripts, and the files by which Python finds an editable install.
fn may_name_paths(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let folder = file.parent().and_then(Path::file_name).unwrap_or_default();
    ["bin", ".bin", "site-packages"].iter().any(|known| folder == *known)
        || name == "pyvenv.cfg"
        || name == "direct_url.json"
}

/// `/a/shop` is not replaced in `/a/shop-tools` or `/b/a/shop`.
fn replace_path(text: &str, from: &str, to: &str) -> String {
    let in_name = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    let (mut result, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices(from) {
        if !text[..start].ends_with(in_name) && !text[start + from.len()..].starts_with(in_name) {
            result.extend([&text[done..start], to]);
            done = start + from.len();
        }
    }
    result + &text[done..]
}

/// A `#!` line cannot hold a long path or one with a space, so the shell starts such a Python.
fn with_runnable_interpreter(script: String, ours: &Path) -> String {
    let Some((python, rest)) = script.strip_prefix("#!").and_then(|rest| rest.split_once('\n')) else { return script };
    let is_python = python.rsplit('/').next().is_some_and(|name| name.starts_with("python") && !name.contains(' '));
    if is_python && Path::new(python).starts_with(ours) && (python.len() > LONGEST_INTERPRETER || python.contains(' '))
    {
        return format!("#!/bin/sh\n''':'\nexec \"{python}\" \"$0\" \"$@\"\n'''\n{rest}");
    }
    script
}

#[cfg(test)]
mod tests {
    use super::replace_path;

    #[test]
    fn only_whole_paths_are_replaced() {
        let text = "/a/shop\n'/a/shop/src' /a/shop-tools /b/a/shop file:///a/shop";
        assert_eq!(replace_path(text, "/a/shop", "/x"), "/x\n'/x/src' /a/shop-tools /b/a/shop file:///x");
    }
}
