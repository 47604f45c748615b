//! What a test command left behind.

use std::fs;
use std::path::{Path, PathBuf};

use crate::ecosystem::steps::Step;

pub(crate) struct FinishedRun<'a> {
    /// Standard output and error together, without ANSI codes.
    pub output: &'a str,
    pub reports: &'a Path,
    pub checkout: &'a Path,
    pub steps: &'a [Step],
    /// The runners that the steps name.
    pub named: &'a [&'static str],
    /// The outermost paths in the checkout that are not the tree's, if they are known.
    pub untracked: Option<&'a [String]>,
    /// The tree's own XML files, which are no reports.
    pub tracked_xml: &'a [String],
}

pub(crate) struct Report {
    pub text: String,
    /// What a shim saved when its runner ended.
    pub exit_code: Option<i32>,
}

impl FinishedRun<'_> {
    /// An empty file that is as old as the run.
    pub fn start_mark(reports: &Path) -> PathBuf {
        reports.join("started")
    }

    /// The reports that hooks wrote under `kind`, from the first to end.
    pub fn reports_of(&self, kind: &str) -> Vec<Report> {
        let prefix = format!("{kind}-");
        let mut entries: Vec<_> = fs::read_dir(self.reports).into_iter().flatten().flatten().collect();
        entries.retain(|entry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            name.starts_with(&prefix) && !name.ends_with(".ended") && entry.file_type().is_ok_and(|it| it.is_file())
        });
        entries.sort_by_cached_key(|entry| (entry.metadata().and_then(|file| file.modified()).ok(), entry.path()));
        let read = |path: PathBuf| {
            let text = String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).into_owned();
            let ended = fs::read_to_string(path.with_extension("ended")).unwrap_or_default();
            Report { text, exit_code: ended.trim().parse().ok() }
        };
        entries.iter().map(fs::DirEntry::path).map(read).collect()
    }

    /// Takes the checkout's folder off every path in a message.
    pub fn without_checkout(&self, text: &str) -> String {
        text.replace(&format!("{}/", self.checkout.display()), "")
    }

    /// Takes the checkout's folder off the start of a path or an id.
    pub fn relative(&self, text: &str) -> String {
        let inside = |root: &Path| text.strip_prefix(root.to_str()?)?.strip_prefix('/');
        if !text.starts_with('/') {
            return text.into();
        }
        inside(self.checkout).or_else(|| inside(&self.checkout.canonicalize().ok()?)).unwrap_or(text).into()
    }
}
