//! What the proof found, at the lines of the pull request that it concerns.

use crate::git::Store;
use crate::proof::{has_name, own_name};
use crate::task::ProvedPull;
use crate::types::text::{changed_lines, from_saved};
use crate::types::{CommitId, Lines, Result, TreeId};

/// GitHub shows no more of each level for one step.
const MOST_OF_A_LEVEL: usize = 10;

pub(crate) struct Annotation {
    /// `error`, `warning` or `notice`.
    pub level: &'static str,
    pub title: String,
    pub message: String,
    /// `None` for the pull request as a whole.
    pub lines: Option<Lines>,
}

struct Finder<'a> {
    store: &'a Store,
    proved: &'a ProvedPull,
    base: TreeId,
    head: TreeId,
}

pub(super) fn of(proved: &ProvedPull, head: &CommitId) -> Result<Vec<Annotation>> {
    let ProvedPull { report, store, base, .. } = proved;
    let fork_point = store.repo.merge_base(base, head)?;
    let base = store.tree_of(fork_point.as_ref().unwrap_or(base))?;
    let finder = Finder { store, proved, base, head: store.tree_of(head)? };

    let mut errors = Vec::new();
    if let Some(tests) = report.tests.as_ref().filter(|tests| !tests.broken.is_empty()) {
        errors.extend(finder.about("error", "broken", "This test fails, and did not on the base", &tests.broken)?);
    }
    for hole in &report.holes {
        errors.extend(finder.about("error", &hole.reason.to_string(), &hole.why, &hole.names)?);
    }
    if errors.is_empty()
        && let Some(failure) = &report.failure
    {
        errors.push(Annotation { level: "error", title: "failed".into(), message: failure.clone(), lines: None });
    }
    let mut warnings = Vec::new();
    for notice in &report.notices {
        warnings.extend(finder.about("warning", &notice.code.to_string(), notice.code.in_words(), &notice.names)?);
    }
    let unpinned = report.unpinned.iter().flatten().map(|lines| Annotation {
        level: "notice",
        title: "unpinned".into(),
        message: "Every test still passes with this hunk taken back.".into(),
        lines: Some(lines.clone()),
    });
    let levels = [errors, warnings, unpinned.collect()];
    Ok(levels.into_iter().flat_map(|level| level.into_iter().take(MOST_OF_A_LEVEL)).collect())
}

impl Finder<'_> {
    /// One for each of `names`, or one in all if there are none.
    fn about(&self, level: &'static str, title: &str, words: &str, names: &[String]) -> Result<Vec<Annotation>> {
        let annotation = |message, lines| Annotation { level, title: title.into(), message, lines };
        if names.is_empty() {
            return Ok(vec![annotation(words.into(), None)]);
        }
        let each = names.iter().take(MOST_OF_A_LEVEL);
        each.map(|name| Ok(annotation(format!("{words}: {name}"), self.lines_of(name)?))).collect()
    }

    /// `name` is a path, a test's id, or starts with a path. A test is found by its own name, and anything else, as
    /// well as a test that is gone, at the file's first change.
    fn lines_of(&self, name: &str) -> Result<Option<Lines>> {
        let changed =
            self.proved.outcome.files.iter().filter(|path| name.contains(*path)).max_by_key(|path| path.len());
        let Some(path) = self.proved.report.files_of_tests.get(name).or(changed) else { return Ok(None) };
        let Some(new) = self.store.read(&self.head, path)?.map(|bytes| from_saved(&bytes)) else { return Ok(None) };
        let old = from_saved(&self.store.read(&self.base, path)?.unwrap_or_default());
        let [old, new] = [&old, &new].map(|text| text.lines().collect::<Vec<_>>());
        let declared = if name == path { None } else { new.iter().position(|line| has_name(line, own_name(name))) };
        let first_change = || changed_lines(&old, &new).first().map(|(_, new)| new.start);
        let line = (declared.or_else(first_change).unwrap_or(0) + 1).min(new.len().max(1));
        Ok(Some(Lines { path: path.clone(), start_line: line, end_line: line }))
    }
}
