//! The proof for a commit that already exists, whoever wrote it. No model, no journal, and nothing is written to git.

use std::sync::Arc;
use std::time::Duration;

use super::{Session, outcome, prepare};
use crate::git::Repo;
use crate::proof::{Finding, Prover, Terms};
use crate::types::{Error, Event, Options, Outcome, Result, Status, Usage};
use crate::workspace::Workspace;

impl Session {
    /// Judges what `revision` adds to `options.base`. The outcome's `run` is empty.
    pub fn verify(self, revision: Option<&str>, options: &Options) -> Result<Outcome> {
        let repo = Repo::discover(&self.dir, &self.cancel)?;
        let commit = commit_of(&repo, revision.unwrap_or("HEAD"))?;
        let base = fork_point(&repo, &commit, options.base.as_deref())?;
        if revision.is_none() && repo.is_dirty()? {
            self.observer.see(Event::Warning("Your uncommitted changes are left out: only commits can be verified."));
        }
        let branch = match revision {
            Some(name) => repo.commit_of(&format!("refs/heads/{name}"))?.map(|_| name.to_owned()),
            None => repo.current_branch()?,
        };
        let (mut settings, store) = prepare::open(&self, repo, &base, options)?;
        let containment = self.contain(&settings, &store, true)?;
        let (store, rules) = (Arc::new(store), &mut settings.rules);
        let (base_tree, tree) = (store.tree_of(&base)?, store.tree_of(&commit)?);
        prepare::detect_tests(&self, &store, rules, &[&base_tree, &tree])?;
        self.observer.see(Event::Note(&format!("Verifying {commit:.12} against {base:.12}")));

        super::clean::keep_to_budget(&settings.home.checkouts(), settings.cache_bytes, &*self.observer);
        let workspace = Workspace::lease(
            Arc::clone(&store),
            &settings.home.checkouts(),
            &base,
            rules,
            &containment,
            &self.observer,
        )?;
        let (allow_test_edits, verdicts) = (options.allow_test_edits, settings.home.verdicts());
        let terms =
            Terms { rules, base_tree: &base_tree, allow_test_edits, will_commit: false, afresh: true, verdicts };
        let mut prover = Prover::new(&workspace, terms, Arc::clone(&self.observer), &self.cancel)?;
        prover.start_baseline();
        // The branch may be the one that brings the test runner.
        if let Err(error) = prover.baseline_news(Duration::MAX)
            && !prover.can_start(&tree)?
        {
            return Err(error);
        }
        let report = match prover.prove(&tree)? {
            Finding::Proved(proof) => proof.report().clone(),
            Finding::Refuted(report) => report,
            Finding::Reformatted(_) => return Err(Error::outside("a hook changed the tree under verification")),
        };
        let (status, summary) = match (report.status(), &report.failure) {
            (status, Some(failure)) => (status, failure.clone()),
            _ if tree == base_tree => (Status::NoChange, "It changes nothing.".into()),
            (status, None) => (status, outcome::findings(&report).join("\n")),
        };
        crate::types::secrets::redacted(Outcome {
            run: String::new(),
            reasons: if status == Status::NoChange { Vec::new() } else { report.reasons() },
            files: store.changes(&base_tree, &tree)?.into_iter().map(|change| change.path).collect(),
            evidence: report.evidence.filter(|_| matches!(status, Status::Verified | Status::NeedsReview)),
            commit: Some(commit),
            tests: report.tests,
            pr: None,
            steps: 0,
            usage: Usage::default(),
            reflection: None,
            patch: None,
            status,
            summary,
            branch,
            base,
        })
    }
}

fn commit_of(repo: &Repo, revision: &str) -> Result<String> {
    repo.commit_of(revision)?.ok_or_else(|| {
        Error::usage(format!("there is no branch or commit {revision}"), "check the name, or run `git fetch` first")
    })
}

/// Where `commit` left its base, so that what the base has gained since does not count as undone.
fn fork_point(repo: &Repo, commit: &str, given: Option<&str>) -> Result<String> {
    if let Some(name) = given {
        let base = super::base::Base::find(repo, Some(name))?.commit;
        return repo.merge_base(&base, commit)?.ok_or_else(|| {
            Error::usage(
                format!("{name} and {commit:.12} share no history here"),
                "in a shallow clone, run `git fetch --unshallow`",
            )
        });
    }
    let default = repo.default_branch()?.map(|branch| repo.merge_base(&branch, commit)).transpose()?.flatten();
    match default.filter(|base| base != commit) {
        Some(base) => Ok(base),
        // It is on the default branch already, so it is judged as one commit.
        None => repo.commit_of(&format!("{commit}^"))?.ok_or_else(|| {
            Error::usage(format!("{commit:.12} has no parent to compare it with"), "name one with --base")
        }),
    }
}
