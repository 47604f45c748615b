//! The untracked files that stay out of every tree.

use std::collections::HashSet;
use std::fs;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::program::{Git, fields, line};
use super::scope::Scope;
use crate::ecosystem::package_names;
use crate::types::Result;

/// What running code leaves behind. It is never committed, even where no `.gitignore` says so.
pub(super) fn stray_files() -> impl Iterator<Item = &'static str> {
    package_names(|names| names.stray_files)
}

/// The new files that would be left out as stray files or as `built`, but are tracked ones under another name.
pub(super) fn moved_stray_files<'a>(
    git: &Git,
    dir: &Path,
    gone: &[&[u8]],
    built: impl Iterator<Item = &'a [u8]>,
    hidden: &[String],
) -> Result<Vec<String>> {
    let name = |path: &[u8]| str::from_utf8(path).ok().map(String::from);
    let gone: HashSet<String> = gone.iter().filter_map(|path| name(path)).collect();
    let mut candidates: Vec<String> = built.filter_map(name).collect();
    if gone.iter().any(|path| is_stray(path)) {
        candidates
            .extend(untracked(git, excluded(hidden), &Scope::Everything)?.into_iter().filter(|path| is_stray(path)));
    }
    let is_plain = |path: &String| dir.join(path).symlink_metadata().is_ok_and(|found| found.is_file());
    candidates.retain(|path| !path.contains('\n') && is_plain(path));
    if gone.is_empty() || candidates.is_empty() {
        return Ok(Vec::new());
    }
    let listing = git.bytes(&["ls-files", "-z", "--stage"])?;
    let entries = fields(&listing).filter_map(|line| str::from_utf8(line).ok()?.split_once('\t'));
    let removed: HashSet<&str> =
        entries.filter(|(_, path)| gone.contains(*path)).filter_map(|(about, _)| about.split(' ').nth(1)).collect();
    let lines: String = candidates.iter().flat_map(|path| ["./", path, "\n"]).collect();
    let ids = line(&git.feed(&["hash-object", "--stdin-paths"], lines)?);
    Ok(candidates.into_iter().zip(ids.lines()).filter(|(_, id)| removed.contains(id)).map(|(path, _)| path).collect())
}

pub(crate) fn is_stray(path: &str) -> bool {
    static RULES: LazyLock<Gitignore> = LazyLock::new(|| {
        let mut rules = GitignoreBuilder::new("");
        let added = stray_files().try_for_each(|rule| rules.add_line(None, rule).map(drop));
        added.and_then(|()| rules.build()).expect("the rules are constants")
    });
    RULES.matched_path_or_any_parents(path.trim_start_matches('/'), false).is_ignore()
}

/// An ELF or Mach-O file, as `make test` leaves under any name.
pub(super) fn is_compiled(file: &Path) -> bool {
    let mut start = [0; 4];
    file.symlink_metadata().is_ok_and(|found| found.is_file())
        && fs::File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && matches!(&start, b"\x7fELF" | b"\xcf\xfa\xed\xfe")
}

/// The options that keep stray, `hidden` and ignored files out of `git ls-files --others`.
pub(super) fn left_out(hidden: &[String]) -> Vec<String> {
    stray_files().map(|pattern| format!("--exclude={pattern}")).chain(excluded(hidden)).collect()
}

fn excluded(hidden: &[String]) -> impl Iterator<Item = String> {
    hidden.iter().map(|path| format!("--exclude={}", literal_pattern(path))).chain(["--exclude-standard".into()])
}

pub(super) fn literal_pattern(path: &str) -> String {
    let mut pattern = String::from("/");
    for character in path.chars() {
        if r"\*?[ ".contains(character) {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern
}

pub(super) fn untracked(git: &Git, options: impl IntoIterator<Item = String>, scope: &Scope) -> Result<Vec<String>> {
    let listing = ls_files_others(git, options, scope)?;
    Ok(fields(&listing).filter_map(|path| Some(str::from_utf8(path).ok()?.trim_end_matches('/').into())).collect())
}

pub(super) fn ls_files_others(git: &Git, options: impl IntoIterator<Item = String>, scope: &Scope) -> Result<Vec<u8>> {
    scope.run(git, ["ls-files", "-z", "--others"].map(String::from).into_iter().chain(options))
}
