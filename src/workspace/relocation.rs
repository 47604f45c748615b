//! Makes what points at the user's checkout point at a private one.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use crate::ecosystem::packages::{Patterns, Variables};
use crate::ecosystem::{all_packages, package_names};
use crate::git::remove;
use crate::shell::Script;
use crate::types::secrets::without_logins;
use crate::types::text::{pattern, shell_word};

const LARGEST_SCRIPT: u64 = 1 << 20;

pub(super) struct Relocation {
    theirs: PathBuf,
    ours: PathBuf,
    /// The checkout, and each dependency folder that is a link.
    moves: Vec<Move>,
    files_with_paths: Patterns,
    settings: Patterns,
}

struct Move {
    from: PathBuf,
    to: PathBuf,
}

impl Relocation {
    pub fn new(theirs: &Path, ours: &Path, dependencies: &[String]) -> Self {
        let mut moves = vec![Move { from: theirs.into(), to: ours.into() }];
        let links = dependencies.iter().filter(|path| theirs.join(path).is_symlink());
        moves.extend(
            links.filter_map(|path| Some(Move { from: theirs.join(path).canonicalize().ok()?, to: ours.join(path) })),
        );
        let files_with_paths = package_names(|names| names.files_with_paths).collect();
        let settings = package_names(|names| names.copied_settings).collect();
        Self { theirs: theirs.into(), ours: ours.into(), moves, files_with_paths, settings }
    }

    pub fn environment(&self, mut env: Variables) -> Variables {
        for name in package_names(|names| names.search_variables).chain(["PATH"]) {
            let mut paths = Vec::new();
            if package_names(|names| names.startup_variable).any(|startup| startup == name) {
                paths.push(self.startup_folder());
            }
            let given = env.get(name).into_iter().flat_map(std::env::split_paths);
            paths.extend(given.map(|path| self.moved(&path).unwrap_or(path)));
            if !paths.is_empty()
                && let Ok(joined) = std::env::join_paths(paths)
            {
                env.insert(name.into(), joined);
            }
        }
        env
    }

    /// A check's command, such that neither a path into the user's checkout nor a search path of its own leads past the
    /// candidate. Both are looked for inside words too, as in `sh -c '…'` and `--config=/…`.
    pub fn command(&self, line: &str) -> String {
        let mut line = line.to_owned();
        if line.contains('/') {
            line = self.with_moved_paths(&line);
        }
        for variable in package_names(|names| names.startup_variable) {
            if line.contains(variable) {
                line = self.with_startup_folder(&line, variable);
            }
        }
        line
    }

    fn with_moved_paths(&self, line: &str) -> String {
        let theirs = regex::escape(&self.theirs.to_string_lossy());
        let paths = pattern(&format!(r#"(^|[\s=:;&|(<'"])((?:{theirs}|/)[^\s=:;&|()<>'"]*)"#));
        let lease = self.ours.parent().unwrap_or(&self.ours);
        let relocate = |found: &regex::Captures<'_>| {
            let path = Path::new(&found[2]);
            let is_a_program =
                || path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
            match self.moved(path) {
                Some(ours) if !path.starts_with(lease) && (ours.exists() || !is_a_program()) => {
                    let start = found.get_match().start() + found[1].len();
                    format!("{}{}", &found[1], spelt_at(line, start, &ours))
                }
                _ => found[0].to_owned(),
            }
        };
        paths.replace_all(line, relocate).into_owned()
    }

    fn with_startup_folder(&self, line: &str, variable: &str) -> String {
        let prepend = |found: &regex::Captures<'_>| {
            let folder = spelt_at(line, found.get_match().start(), &self.startup_folder());
            format!("{variable}={folder}:{}", &found[1])
        };
        pattern(&format!(r"\b{variable}=([^\s;&])")).replace_all(line, prepend).into_owned()
    }

    /// Where interpreters find what redirects them as they start.
    pub fn startup_folder(&self) -> PathBuf {
        self.ours.with_extension("startup")
    }

    /// Copies one file, link or empty folder. Says whether it was a file, and is the same byte for byte.
    pub fn copy(&self, from: &Path, found: &Metadata, to: &Path) -> io::Result<bool> {
        if found.is_dir() {
            fs::create_dir_all(to)?;
            return Ok(false);
        }
        remove(to)?;
        if found.is_symlink() {
            std::os::unix::fs::symlink(self.link_target(from)?, to)?;
            return Ok(false);
        }
        if found.len() <= LARGEST_SCRIPT
            && let Some(text) = self.altered(from)
        {
            fs::write(to, text)?;
            fs::set_permissions(to, found.permissions())?;
            return Ok(false);
        }
        // This shares the blocks where the file system can.
        fs::copy(from, to)?;
        Ok(true)
    }

    /// The text of the file's copy, where that is not the file's own.
    fn altered(&self, file: &Path) -> Option<String> {
        let name = file.to_string_lossy();
        let has_paths = self.files_with_paths.is_match_at_end(&name);
        let is_settings = self.settings.is_match_at_end(&name);
        if !has_paths && !is_settings {
            return None;
        }
        let original = fs::read_to_string(file).ok()?;
        let text = if is_settings { without_logins(&original) } else { original.clone() };
        let text = if has_paths { self.rewritten(&text).unwrap_or(text) } else { text };
        if text == original { None } else { Some(text) }
    }

    fn moved(&self, path: &Path) -> Option<PathBuf> {
        if !path.is_absolute() {
            return None;
        }
        let moved = |path: &Path| {
            self.moves
                .iter()
                .find_map(|Move { from, to }| Some(to.iter().chain(path.strip_prefix(from).ok()?).collect()))
        };
        moved(path).or_else(|| moved(&path.canonicalize().ok()?))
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
        for Move { from, to } in &self.moves {
            text = replace_path(&text, from.to_str()?, to.to_str()?);
        }
        if text == original {
            return None;
        }
        Some(all_packages().fold(text, |text, packages| packages.relocated_script(text, &self.ours)))
    }
}

/// `path` as it must be written at `position` in `line`, where its word may have opened a quotation.
fn spelt_at(line: &str, position: usize, path: &Path) -> String {
    let path = path.to_string_lossy();
    let quoted = shell_word(&path);
    if quoted == path {
        return quoted;
    }
    let words = Script::parse(line).words;
    let start = words.iter().filter(|word| word.span.contains(&position)).map(|word| word.span.start).max();
    let is_in_quotes = shlex::split(&line[start.unwrap_or(0)..position]).is_none();
    if is_in_quotes { path.into_owned() } else { quoted }
}

/// `/a/shop` is not replaced in `/a/shop-tools` or `/b/a/shop`.
fn replace_path(text: &str, from: &str, to: &str) -> String {
    let in_name = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    let mut result = String::new();
    let mut done = 0;
    for (start, _) in text.match_indices(from) {
        if !text[..start].ends_with(in_name) && !text[start + from.len()..].starts_with(in_name) {
            result.extend([&text[done..start], to]);
            done = start + from.len();
        }
    }
    result + &text[done..]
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
