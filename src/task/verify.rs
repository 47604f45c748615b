//! The proof for a commit that already exists, or for the files as they are, whoever wrote it. No run is kept, and nothing is written to git.

use std::time::Duration;

use super::base::Base;
use super::cross_check::CrossChecker;
use super::project::{Project, Purpose};
use super::users_files::UsersFiles;
use super::{Session, outcome};
use crate::config::Env;
use crate::files::temporary_folder;
use crate::git::Repo;
use crate::journal::{Journal, Runs, Start, StoredOptions, Thread};
use crate::model;
use crate::proof::Finding;
use crate::types::secret_files::SecretFiles;
use crate::types::{
    CommitId, Context, Error, Event, Hole, Notice, NoticeCode, Options, Outcome, Reason, Report, Restrictions, Result,
    Status, TreeId, Usage, Work, limits,
};

/// Where CI names the branch that a pull request goes into.
const TARGET_VARIABLES: [&str; 2] = ["GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"];
const FETCH_HISTORY: &str = "fetch the base branch with its history (`git fetch --unshallow origin BRANCH:BRANCH` in a \
    shallow clone, `fetch-depth: 0` in GitHub Actions), and name it with --base";

/// Judges what `revision` adds to `options.base`. With the `task` that it claims to do, that is cross-checked.
pub(crate) fn verify(
    session: &Session,
    revision: Option<&str>,
    task: Option<&str>,
    options: &Options,
) -> Result<Outcome> {
    if let Some(text) = task {
        limits::TASK.check("the task", text.len() as u64)?;
        if text.trim().is_empty() {
            return Err(Error::usage("the task of --cross-check is empty", "say what the change claims to do"));
        }
    }
    let repo = session.repo()?;
    if options.include_dirty {
        let base = base_of_the_folder(&repo, options.base.as_deref())?;
        return verify_folder(session, repo, &base, options);
    }
    let commit = commit_of(&repo, revision.unwrap_or("HEAD"))?;
    if revision.is_none() && repo.is_dirty()? {
        session.observer.see(Event::Warning("Your uncommitted changes are left out. --include-dirty proves them too."));
    }
    let branch = match revision {
        Some(name) => repo.commit_of(&format!("refs/heads/{name}"))?.map(|_| name.to_owned()),
        None => repo.current_branch()?,
    };
    let base = match &options.base {
        Some(name) => fork_point(&repo, &commit, name)?,
        None => {
            let env = if revision.is_none() { &session.env } else { &Env::default() };
            default_base(&repo, &commit, branch.as_deref(), env)?
        }
    };
    let mut project = Project::open(session, repo, &base, options)?;
    let tree = project.store.tree_of(&commit)?;
    session.observer.see(Event::Note(&format!("Verifying {commit:.12} against {base:.12}")));
    let (report, usage) = prove_tree(session, &mut project, &tree, task, options)?;
    Ok(Outcome { branch, usage, ..outcome_of(&project, Some(&commit), &report)? })
}

/// `HEAD`, or where that left the branch or commit `name`.
pub(super) fn base_of_the_folder(repo: &Repo, name: Option<&str>) -> Result<CommitId> {
    let head = commit_of(repo, "HEAD")?;
    name.map_or(Ok(head.clone()), |name| fork_point(repo, &head, name))
}

/// Judges what the user's files, as they are, change in `base`. The settings are the base's.
pub(super) fn verify_folder(session: &Session, repo: Repo, base: &CommitId, options: &Options) -> Result<Outcome> {
    let mut project = Project::open(session, repo, base, options)?;
    let secret_files = SecretFiles::allowing(&project.settings.rules.allowed_secret_files)?;
    let base_tree = project.store.tree_of(base)?;
    let read = |project: &Project| UsersFiles::default().tree(&project.store, &secret_files, &base_tree);
    let tree = read(&project)?;
    session.observer.see(Event::Note(&format!("Verifying the files against {base:.12}")));
    let (mut report, _) = prove_tree(session, &mut project, &tree, None, options)?;
    let changed: Vec<_> = project.store.changes(&tree, &read(&project)?)?.into_iter().map(|it| it.path).collect();
    if !changed.is_empty() {
        report.holes.push(Hole::new(Reason::Unproven, "These files changed while the proof ran", changed));
    }
    let repo = &project.store.repo;
    let submodules = repo.edited_submodules()?;
    if !submodules.is_empty() {
        report.holes.push(Hole::new(
            Reason::Unproven,
            "The uncommitted edits in these submodules were not tested",
            submodules,
        ));
    }
    let mut names = Vec::new();
    for path in repo.untracked()?.1 {
        if project.store.entry(&tree, &path)?.is_none() && !secret_files.withholds(&path) {
            names.push(path);
        }
    }
    if !names.is_empty() {
        report.notices.push(Notice { code: NoticeCode::NotProved, names });
    }
    outcome_of(&project, None, &report)
}

/// The report on what `tree` changes in the project's base, and what a cross-check of `task` spent.
pub(super) fn prove_tree(
    session: &Session,
    project: &mut Project,
    tree: &TreeId,
    task: Option<&str>,
    options: &Options,
) -> Result<(Report, Usage)> {
    let Session { observer, cancel, .. } = session;
    let settings = &project.settings;
    let connect = |_| model::connect(settings.model.as_deref(), settings, &**observer, cancel);
    let mut model = task.map(connect).transpose()?;
    let base_tree = project.store.tree_of(&project.base)?;
    project.detect_tests(session, &[&base_tree, tree])?;

    project.trim_checkouts(&**observer);
    let workspace = project.workspace(session)?;
    let allow_test_edits = options.checks.allow_test_edits;
    let purpose = Purpose { base_tree: &base_tree, allow_test_edits, commit_to: None };
    let mut prover = project.prover(&workspace, purpose, observer, cancel)?;
    if project.settings.rules.test.is_some() {
        observer.see(Event::Note("Testing the base"));
    }
    prover.start_baseline(None);
    // The branch may be the one that brings the test runner.
    if let Err(error) = prover.baseline_news(Duration::MAX)
        && !prover.can_start(tree)?
    {
        return Err(error);
    }
    let mut proof = match prover.prove(tree)? {
        Finding::Proved(proof) if *tree == base_tree => return Ok((proof.report().clone(), Usage::default())),
        Finding::Proved(proof) => proof,
        Finding::Refuted(report) => return Ok((report, Usage::default())),
        Finding::Reformatted(_) => return Err(Error::outside("a hook changed the tree under verification")),
    };
    let mut usage = Usage::default();
    if let (Some(task), Some(model)) = (task, model.as_deref_mut()) {
        let folder = temporary_folder("agent-verify-")?;
        let mut journal = Journal::create(folder.path().into(), start_of(project, task, &base_tree, options))?;
        let cancel = &cancel.within(options.limits.max_seconds.map(Duration::from_secs));
        proof = CrossChecker { project, workspace: &workspace, prover: &prover, model, cancel }
            .examine(&mut journal, proof)?;
        usage = journal.state().spent.usage;
    }
    let proof = prover.with_unpinned(proof);
    cancel.check().map(|()| (proof.report().clone(), usage))
}

/// The loop reads its state from a journal, though here none is kept.
fn start_of(project: &Project, task: &str, base_tree: &TreeId, options: &Options) -> Start {
    Start {
        run: Runs::new_id(),
        agent_version: env!("CARGO_PKG_VERSION").into(),
        repository: project.store.repo.root.clone(),
        base: project.base.clone(),
        base_tree: base_tree.clone(),
        start_tree: base_tree.clone(),
        base_branch: None,
        work: Work::Task { text: task.into() },
        images: Vec::new(),
        mails: Vec::new(),
        proposed_tree: None,
        closes: None,
        follow_up: None,
        merge: None,
        thread: Thread::default(),
        options: StoredOptions::new(options, &Restrictions::default()),
        rules: project.settings.rules.clone(),
    }
}

/// Its `run` is empty.
pub(super) fn outcome_of(project: &Project, commit: Option<&CommitId>, report: &Report) -> Result<Outcome> {
    let store = &project.store;
    let base_tree = store.tree_of(&project.base)?;
    let (status, summary) = match (report.status(), &report.failure) {
        (status, Some(failure)) => (status, failure.clone()),
        _ if report.tree == base_tree => (Status::NoChange, "It changes nothing.".into()),
        (status, None) => (status, outcome::findings(report).join("\n")),
    };
    let Report { tree, tests, notices, unpinned, unmeasured, cross_check, .. } = report.clone();
    crate::types::secrets::redacted(Outcome {
        run: String::new(),
        reasons: if status == Status::NoChange { Vec::new() } else { report.reasons() },
        files: store.changes(&base_tree, &tree)?.into_iter().map(|change| change.path).collect(),
        renamed_from: store.renames(&base_tree, &tree)?,
        evidence: if matches!(status, Status::Verified | Status::NeedsReview) { report.evidence } else { None },
        base: project.base.to_string(),
        commit: commit.map(ToString::to_string),
        branch: None,
        question: None,
        pr: None,
        steps: 0,
        usage: Usage::default(),
        reflection: None,
        patch: None,
        status,
        summary,
        tests,
        notices,
        unpinned,
        unmeasured,
        cross_check,
    })
    .context("redact the result")
}

fn commit_of(repo: &Repo, revision: &str) -> Result<CommitId> {
    if repo.is_ambiguous(revision)? {
        let hint = format!("write heads/{revision} for the branch, or tags/{revision} for the tag");
        return Err(Error::usage(format!("{revision} is ambiguous: a branch and a tag have that name"), hint));
    }
    repo.commit_of(revision)?.ok_or_else(|| {
        Error::usage(format!("there is no branch or commit {revision}"), "check the name, or run `git fetch` first")
    })
}

/// Where `commit` left its base, so that what the base has gained since does not count as undone.
fn fork_point(repo: &Repo, commit: &CommitId, name: &str) -> Result<CommitId> {
    let base = Base::find(repo, Some(name))?.commit;
    repo.merge_base(&base, commit)?
        .ok_or_else(|| Error::usage(format!("{name} and {commit:.12} share no history here"), FETCH_HISTORY))
}

/// The base when none is named. It is never guessed: too late a one would leave some of the branch unjudged.
fn default_base(repo: &Repo, commit: &CommitId, branch: Option<&str>, env: &Env) -> Result<CommitId> {
    let left_at = |name: &str| fork_point(repo, commit, name).ok().filter(|base| base != commit);
    if let Some(base) = TARGET_VARIABLES.iter().find_map(|variable| left_at(env.get(variable)?)) {
        return Ok(base);
    }
    let Some(default) = repo.default_branch()? else {
        let why = format!("no default branch was found, so it is unknown where the branch of {commit:.12} begins");
        let parent = branch.and_then(|branch| repo.parent_branch(branch));
        return parent.and_then(|name| left_at(&name)).ok_or_else(|| Error::usage(why, FETCH_HISTORY));
    };
    let base = fork_point(repo, commit, &default)?;
    if base != *commit {
        return Ok(base);
    }
    if default.starts_with("refs/heads/") && repo.has_remotes() {
        let why = format!("the remote's default branch is not here, so it is unknown what {commit:.12} adds to it");
        return Err(Error::usage(why, FETCH_HISTORY));
    }
    // It is on the default branch already, so it is judged as one commit.
    repo.commit_of(&format!("{commit}^"))?.ok_or_else(|| {
        let hint = "name one with --base; in a shallow clone, run `git fetch --deepen 1` first";
        Error::usage(format!("{commit:.12} has no parent to compare it with"), hint)
    })
}
