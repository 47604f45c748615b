//! The proof for anyone's pull request: of its merge into its base, and under its base's settings.

use std::sync::Arc;

use super::verify::{outcome_of, prove_tree};
use super::{Project, Session};
use crate::git::Store;
use crate::publish::remote_with_token;
use crate::types::text::{changed_lines, list};
use crate::types::{
    CommitId, Error, Event, Hole, Lines, Notice, NoticeCode, Options, Outcome, Reason, Report, Result, TreeId,
};

pub(crate) struct PullHead {
    pub number: u64,
    pub commit: CommitId,
    pub branch: String,
    pub base_branch: String,
}

pub(crate) struct ProvedPull {
    pub outcome: Outcome,
    /// Its lines are those of the pull request's own files, not of the merge.
    pub report: Report,
    pub base: CommitId,
    pub store: Arc<Store>,
}

/// `ci_files` are the paths of the files that say how pull requests are checked.
pub(crate) fn verify_pull(
    session: &Session,
    pull: &PullHead,
    ci_files: &[&str],
    options: &Options,
) -> Result<ProvedPull> {
    let PullHead { number, commit, base_branch, .. } = pull;
    let repo = session.repo()?;
    let remote = remote_with_token(&repo, Some(base_branch), &session.settings()?.env, &session.cancel)?;
    let base = remote.fetch_pull(&repo, *number, commit, base_branch)?;
    let fork_point = repo.merge_base(&base, commit)?.ok_or_else(|| {
        Error::usage(format!("#{number} and {base_branch} share no history"), format!("rebase it onto {base_branch}"))
    })?;
    let mut project = Project::open(session, repo, &base, options)?;
    let store = Arc::clone(&project.store);
    let head_tree = store.tree_of(commit)?;
    session.observer.see(Event::Note(&format!("Verifying #{number} at {commit:.12}, merged into {base:.12}")));

    let merge = store.merge(&base, commit)?;
    let mut report = if merge.conflicts.is_empty() {
        prove_tree(session, &mut project, &merge.tree, None, options)?.0
    } else {
        // Its files are those that it changed since then.
        project.base = fork_point;
        conflicting(&head_tree, base_branch, merge.conflicts)
    };
    let renamed_from = store.renames(&head_tree, &report.tree)?;
    for lines in report.unpinned.iter_mut().flatten().chain(&mut report.unmeasured) {
        let path = renamed_from.get(&lines.path).unwrap_or(&lines.path);
        if let (Some(merged), Some(own)) = (store.read(&report.tree, &lines.path)?, store.read(&head_tree, path)?) {
            let [start_line, end_line] = moved([lines.start_line, lines.end_line], &merged, &own);
            *lines = Lines { path: path.clone(), start_line, end_line };
        }
    }
    let changes = store.changes(&store.tree_of(&project.base)?, &report.tree)?;
    let names: Vec<_> =
        changes.into_iter().map(|change| change.path).filter(|path| ci_files.contains(&&**path)).collect();
    if !names.is_empty() {
        report.notices.push(Notice { code: NoticeCode::CheckChanged, names });
    }
    let outcome = Outcome { branch: Some(pull.branch.clone()), ..outcome_of(&project, Some(commit), &report)? };
    Ok(ProvedPull { outcome, report, base: project.base, store })
}

fn conflicting(tree: &TreeId, base_branch: &str, paths: Vec<String>) -> Report {
    let failure = format!("It conflicts with {base_branch} in {}. Merge that branch, or rebase.", list(&paths, 10));
    let holes = vec![Hole::new(Reason::Conflicts, "These files conflict with the base", paths)];
    Report { tree: tree.clone(), failure: Some(failure), holes, ..Report::default() }
}

/// Where `lines` of the text `from` stand in the text `to`.
fn moved(lines: [usize; 2], from: &[u8], to: &[u8]) -> [usize; 2] {
    let [from, to] = [from, to].map(|bytes| bytes.split(|byte| *byte == b'\n').collect::<Vec<_>>());
    let hunks = changed_lines(&from, &to);
    lines.map(|line| hunks.iter().rfind(|(old, _)| old.end < line).map_or(line, |(old, new)| line - old.end + new.end))
}
