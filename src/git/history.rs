//! Questions about the commits up to a tip.

use super::Repo;
use crate::types::{CommitId, RUN_TRAILER, Result};

impl Repo {
    /// Whether a commit that `tip` has and `earlier` lack was not made by a run.
    pub fn has_peoples_commits(&self, earlier: &[&CommitId], tip: &CommitId) -> Result<bool> {
        let by_runs = format!("--grep=^{RUN_TRAILER}");
        let mut others = vec!["rev-list", "-1", "--no-merges", "--invert-grep", &by_runs, tip, "--not"];
        others.extend(earlier.iter().map(|commit| &***commit));
        Ok(!self.git.text(&others)?.is_empty())
    }

    /// The latest commit up to `tip` that put `text` into the file `path`, which has it now.
    pub fn commit_that_added(&self, text: &str, path: &str, tip: &CommitId) -> Result<Option<CommitId>> {
        // No argument can hold a NUL.
        let text = text.split('\0').next().unwrap_or_default();
        let found = self.log(&["-n1", "--format=%H", &format!("-S{text}"), tip, "--", path])?;
        Ok(found.first().map(CommitId::new))
    }

    /// The subjects of the latest commits that people made, up to `tip`.
    pub fn recent_subjects(&self, tip: &CommitId, most: usize) -> Result<Vec<String>> {
        let most = format!("-n{most}");
        let by_people = ["--no-merges", "--invert-grep", &format!("--grep=^{RUN_TRAILER}")];
        self.log(&[&by_people[..], &[&most, "--format=%s", tip]].concat())
    }

    /// The id and the subject of each commit on the line from `base` to `tip`, oldest first.
    pub fn commits_since(&self, base: &CommitId, tip: &CommitId) -> Result<Vec<(CommitId, String)>> {
        let lines = self.log(&["--first-parent", "--reverse", "--format=%H %s", &format!("{base}..{tip}")])?;
        let pairs = lines.iter().filter_map(|line| line.split_once(' '));
        Ok(pairs.map(|(commit, subject)| (CommitId::new(commit), subject.into())).collect())
    }

    fn log(&self, args: &[&str]) -> Result<Vec<String>> {
        let listing = self.git.text(&[&["log", "--no-show-signature", "--encoding=UTF-8"], args, &["--"]].concat())?;
        Ok(listing.lines().map(Into::into).collect())
    }
}
