//! Which of the files in a folder go into a tree.

use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::Store;
use super::program::{Git, fields};
use crate::types::{Error, Result, limits};

/// What running code leaves behind. It is never committed, even where no `.gitignore` says so.
pub(super) const LITTER: &[&str] = &[
    "__pycache__",
    "*.py[co]",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".tox",
    ".nox",
    ".coverage",
    ".coverage.*",
    "*.egg-info",
    ".venv",
    "node_modules",
    ".nyc_output",
    ".eslintcache",
    "*.tsbuildinfo",
    "/target/",
    "Cargo.lock",
    "__pypackages__",
    ".gradle",
    ".DS_Store",
    "nohup.out",
    "htmlcov",
    "lcov-report",
    "lcov.info",
    "clover.xml",
    "coverage-final.json",
    "/coverage.xml",
    "*.o",
    "*.gcda",
    "*.gcno",
];

impl Store {
    /// Whether one file in `tree` has every line of `text`.
    pub fn holds(&self, tree: &str, text: &str) -> Result<bool> {
        let lines: String =
            text.lines().map(str::trim).filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect();
        let args = ["grep", "--quiet", "--fixed-strings", "--all-match", "--no-recurse-submodules", "-f", "-", tree];
        Ok(self.git.process(&args).input(lines).run(&self.git.cancel)?.succeeded())
    }

    /// The user's working tree as it is, with the untracked files that are not `left_out`.
    pub fn working_tree(&self, head_tree: &str, left_out: &[String]) -> Result<String> {
        // The index knows what was added against an ignore rule, and what a sparse checkout leaves out.
        let listing = self.repo.git.bytes(&["ls-files", "-z", "--stage", "-v"])?;
        let staged: Vec<_> = fields(&listing).filter_map(|line| line.split_at_checked(2)).collect();
        if staged.iter().any(|(tag, _)| *tag == b"M ") {
            return Err(Error::usage(
                "your checkout has unresolved conflicts",
                "resolve them, or leave out --include-dirty",
            ));
        }
        let paths = |sparse: bool| {
            // A small letter marks a file whose changes git was told to overlook.
            let lines = staged.iter().filter(|(tag, _)| !sparse || *tag != b"H ");
            let wanted = lines
                .filter_map(|(_, line)| if sparse { line.splitn(2, |byte| *byte == b'\t').nth(1) } else { Some(line) });
            wanted.flat_map(|field| [field, b"\0"]).flatten().copied().collect::<Vec<u8>>()
        };
        self.derive(head_tree, |git| {
            git.feed(&["update-index", "-z", "--replace", "--index-info"], paths(false))?;
            git.feed(&["update-index", "-z", "--skip-worktree", "--stdin"], paths(true))?;
            stage(git, &self.repo.root, left_out).map(drop)
        })
    }
}

/// Brings the index up to date with the files, and says whether it had to. Unlike `git add`, this never runs git in a
/// nested repository, whose configuration the model could have written.
pub(super) fn stage(git: &Git, dir: &Path, hidden: &[String]) -> Result<bool> {
    let left_out = left_out(hidden);
    let mut args = vec!["ls-files", "-z", "-t", "--modified", "--others"];
    args.extend(left_out.iter().map(String::as_str));
    let listing = git.bytes(&args)?;
    let file = |path: &[u8]| dir.join(OsStr::from_bytes(path));
    let tagged = fields(&listing).filter_map(|line| line.split_at_checked(2));
    let wanted = tagged.filter(|(tag, path)| *tag != b"? " || !is_compiled(&file(path))).map(|(_, path)| path);
    // Removals go first, since a file may have given way to a folder of the same name.
    let (mut present, gone): (Vec<&[u8]>, Vec<&[u8]>) = wanted.partition(|path| file(path).symlink_metadata().is_ok());
    let size = |path: &[u8]| file(path).symlink_metadata().map_or(0, |found| found.len());
    limits::check_change(present.iter().map(|path| (String::from_utf8_lossy(path), size(path))))?;
    present.retain(|path| !is_as_checked_out(git, &file(path), &String::from_utf8_lossy(path)));
    if present.is_empty() && gone.is_empty() {
        return Ok(false);
    }
    let paths: Vec<u8> = gone.iter().chain(&present).flat_map(|path| [*path, b"\0"]).flatten().copied().collect();
    git.feed(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], paths)?;
    Ok(true)
}

/// An ELF or Mach-O file, as `make test` leaves under any name.
fn is_compiled(file: &Path) -> bool {
    let mut start = [0; 4];
    file.symlink_metadata().is_ok_and(|found| found.is_file())
        && fs::File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && matches!(&start, b"\x7fELF" | b"\xcf\xfa\xed\xfe")
}

/// A file that was committed with CRLF before an attribute asked for LF looks changed to git, though nobody touched it.
fn is_as_checked_out(git: &Git, file: &Path, path: &str) -> bool {
    let Some(found) = file.symlink_metadata().ok().filter(|found| found.is_file()) else { return false };
    let Some(bytes) = fs::read(file).ok().filter(|bytes| bytes.windows(2).any(|pair| pair == b"\r\n")) else {
        return false;
    };
    let mode = if found.mode() & 0o100 == 0 { "100644" } else { "100755" };
    git.bytes(&["cat-file", "--filters", &format!(":0:{path}")]).is_ok_and(|written| written == bytes)
        && git
            .text(&["ls-files", "--stage", "--", &format!(":(literal){path}")])
            .is_ok_and(|line| line.starts_with(mode))
}

pub(super) fn litter() -> impl Iterator<Item = String> {
    LITTER.iter().map(|pattern| format!("--exclude={pattern}"))
}

pub(super) fn left_out(hidden: &[String]) -> Vec<String> {
    let hidden = hidden.iter().map(|path| format!("--exclude={}", literal_pattern(path)));
    litter().chain(hidden).chain(["--exclude-standard".into()]).collect()
}

pub(super) fn literal_pattern(path: &str) -> String {
    let escaped = path.chars().flat_map(|c| r"\*?[ ".contains(c).then_some('\\').into_iter().chain([c]));
    std::iter::once('/').chain(escaped).collect()
}
