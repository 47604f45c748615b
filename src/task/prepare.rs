//! All that can be found wrong before a token is spent.

use std::sync::Arc;

use super::base::Base;
use super::run::Run;
use super::{Session, ready_made, screening};
use crate::config::{RepoFiles, Rules, Settings};
use crate::git::{Remote, Repo, Store};
use crate::github::GitHub;
use crate::journal::{Runs, Start};
use crate::model::{self, Model};
use crate::proof;
use crate::publish::{Destination, collide};
use crate::types::{Error, Event, Options, Result, Work};

pub(super) fn new_run(session: Session, mut work: Work, options: Options) -> Result<Run> {
    let mut options = anchored(options);
    screening::check_size(&work)?;
    if matches!(&work, Work::Task { text } if text.trim().is_empty()) && options.issue.is_none() {
        return Err(Error::usage("the task is empty", "say what to do, as in: agent task \"Fix the failing test\""));
    }
    let images = super::pictures::read(&options.images)?;
    let repo = Repo::discover(&session.dir, &session.cancel)?;
    let base = Base::find(&repo, options.base.as_deref())?;
    check_branch(&repo, options.branch.as_deref())?;
    let (mut settings, store) = open(&session, repo, &base.commit, &options)?;
    let store = Arc::new(store);
    let model = connect_model(&session, &work, &settings)?;
    let base_tree = store.tree_of(&base.commit)?;
    let start_tree = starting_tree(&session, &store, &base, &base_tree, &options, &settings.rules)?;
    let proposed_tree = ready_made::proposed_tree(&store, &start_tree, &work)?;
    let trees = [&start_tree, proposed_tree.as_ref().unwrap_or(&start_tree)];
    detect_tests(&session, &store, &mut settings.rules, &trees.map(String::as_str))?;
    if options.tdd && settings.rules.test.is_none() {
        return Err(Error::usage("--tdd needs a test command, and none was detected", "give one with --test"));
    }
    let branch = base.branch.as_deref();
    let destination = Destination::find(&store, branch, &options, &settings.env, session.attended, &session.cancel)?;
    if let Some(destination) = &destination {
        destination.check(&store, &base.commit, branch, options.branch.as_deref())?;
    }
    let mut closes = None;
    if let (Work::Task { text }, Some(reference)) = (&mut work, &options.issue) {
        let remote = Remote::of(&store.repo, branch)?;
        let issue = GitHub::connect(remote.repository_url(), &settings.env, &session.cancel)?.issue(reference)?;
        (*text, closes) = (format!("{}\n\n{text}", issue.text).trim().into(), Some(issue.closes));
    }
    screening::check_size(&work)?;
    screening::redact_words(&mut work, &mut options);
    let start = Start {
        run: Runs::new_id(),
        agent_version: env!("CARGO_PKG_VERSION").into(),
        repository: store.repo.root.clone(),
        proposed_tree,
        base: base.commit,
        base_branch: base.branch,
        rules: settings.rules.clone(),
        base_tree,
        start_tree,
        work,
        images,
        closes,
        options,
    };
    let journal = Runs(settings.home.runs()).create(start)?;
    Ok(Run { session, model, settings, store, journal, destination })
}

pub(super) fn open(session: &Session, repo: Repo, base: &str, options: &Options) -> Result<(Settings, Store)> {
    let files = RepoFiles { settings: repo.file_at(base, "agent.toml")?, dotenv_tracked: repo.tracks(".env")? };
    let mut settings = Settings::resolve(session.env.clone(), options, &repo.root, &files)?;
    crate::gate::Policy::new(&settings.rules)?;
    settings.warnings.iter().for_each(|warning| session.observer.see(Event::Warning(warning)));
    if let Some(cache) = &session.cache {
        settings.home = settings.home.with_cache(cache.clone());
    }
    let store = Store::open(repo, &settings.home.objects())?;
    Ok((settings, store))
}

/// Fills in a missing test command from the first of `trees` that shows one.
pub(super) fn detect_tests(session: &Session, store: &Store, rules: &mut Rules, trees: &[&str]) -> Result<()> {
    if rules.test.is_some() {
        return Ok(());
    }
    rules.test = trees.iter().find_map(|tree| proof::detect_tests(store, tree).transpose()).transpose()?;
    match &rules.test {
        Some(command) => session.observer.see(Event::Note(&format!("Detected the test command `{command}`"))),
        None => session
            .observer
            .see(Event::Warning("No tests were detected, so nothing can be verified. --test names them.")),
    }
    Ok(())
}

pub(super) fn connect_model(session: &Session, work: &Work, settings: &Settings) -> Result<Option<Box<dyn Model>>> {
    let connect = || model::connect(settings.model.as_deref(), settings, &*session.observer, &session.cancel);
    matches!(work, Work::Task { .. }).then(connect).transpose()
}

/// With a replay file named from the root, since the run may be resumed from another folder.
pub(super) fn anchored(options: Options) -> Options {
    let file = options.model.as_ref().and_then(|model| std::path::absolute(model.strip_prefix("replay:")?).ok());
    Options { model: file.map(|file| format!("replay:{}", file.display())).or(options.model), ..options }
}

pub(super) fn check_branch(repo: &Repo, name: Option<&str>) -> Result<()> {
    let Some(name) = name else { return Ok(()) };
    if !Repo::is_valid_branch_name(name) {
        return Err(Error::usage(
            format!("{name:?} is not a valid branch name"),
            "give --branch a name like fix/discount",
        ));
    }
    match repo.branches()?.iter().find(|(other, _)| collide(name, other)) {
        Some((other, _)) => Err(Error::usage(format!("the branch {other} exists"), "give --branch a new name")),
        None => Ok(()),
    }
}

fn starting_tree(
    session: &Session,
    store: &Arc<Store>,
    base: &Base,
    base_tree: &str,
    options: &Options,
    rules: &Rules,
) -> Result<String> {
    if !options.include_dirty {
        if store.repo.is_dirty()? {
            session
                .observer
                .see(Event::Warning("Your uncommitted changes are left out. --include-dirty starts from them."));
        }
        return Ok(base_tree.into());
    }
    if store.repo.commit_of("HEAD")?.as_ref() != Some(&base.commit) {
        return Err(Error::usage(
            "--include-dirty starts from your checkout, which is not at --base",
            "leave out one of them",
        ));
    }
    screening::dirty_tree(store, base_tree, rules, &*session.observer)
}
