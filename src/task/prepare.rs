//! All that can be found wrong before a token is spent.

use std::sync::Arc;

use super::assignment::Assignment;
use super::base::Base;
use super::run::Run;
use super::screening::DirtCheck;
use super::{Session, ready_made, screening};
use crate::config::{RepoFiles, Rules, Settings};
use crate::git::{Repo, Store};
use crate::journal::{Runs, Start};
use crate::model::{self, Model};
use crate::proof;
use crate::publish::{Destination, collide, remote_with_token};
use crate::types::{Error, Event, Options, Result, Work};

/// `elsewhere` is the start of the run on another machine whose change this one only publishes.
pub(super) fn new_run(
    session: Session,
    mut assignment: Assignment,
    options: Options,
    elsewhere: Option<&Start>,
) -> Result<Run> {
    let mut options = anchored(options);
    screening::check_size(&assignment.work)?;
    if matches!(&assignment.work, Work::Task { text } if text.trim().is_empty()) && options.issue.is_none() {
        return Err(Error::usage("the task is empty", "say what to do, as in: agent task \"Fix the failing test\""));
    }
    let images = super::pictures::read(&options.images)?;
    let repo = Repo::discover(&session.dir, &session.cancel)?;
    let base = find_base(&session, &repo, &mut assignment, &options, elsewhere)?;
    let Assignment { mut work, closes, .. } = assignment;
    check_branch(&repo, options.branch.as_deref())?;
    let (mut settings, store) = open(&session, repo, &base.commit, &options)?;
    let store = Arc::new(store);
    let model = if elsewhere.is_some() { None } else { connect_model(&session, &work, &settings)? };
    let base_tree = store.tree_of(&base.commit)?;
    let start_tree = starting_tree(&session, &store, &base, &base_tree, &options, &settings)?;
    let proposed_tree = ready_made::proposed_tree(&store, &start_tree, &work)?;
    let trees = [&start_tree, proposed_tree.as_ref().unwrap_or(&start_tree)];
    detect_tests(&session, &store, &mut settings.rules, &trees.map(String::as_str))?;
    if let Some(start) = elsewhere {
        settings.rules.detected_in.clone_from(&start.rules.detected_in);
    }
    if options.tdd && settings.rules.test.is_none() {
        return Err(Error::usage("--tdd needs a test command, and none was detected", "give one with --test"));
    }
    let branch = base.branch.as_deref();
    let destination = Destination::find(&store, branch, &options, &settings.env, session.attended, &session.cancel)?;
    if let Some(destination) = destination.as_ref().filter(|_| base.follow_up.is_none()) {
        destination.check(&store, &base.commit, branch, options.branch.as_deref())?;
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
        follow_up: base.follow_up,
        rules: settings.rules.clone(),
        base_tree,
        start_tree,
        work,
        images,
        closes,
        options,
    };
    let journal = Runs(settings.home.runs()).create(start)?;
    let is_left_out = !journal.state().options.include_dirty && journal.state().start.follow_up.is_none();
    let dirt = is_left_out.then(|| DirtCheck::start(&store, &session));
    Ok(Run { _dirt: dirt, session, model, settings, store, journal, destination })
}

fn find_base(
    session: &Session,
    repo: &Repo,
    assignment: &mut Assignment,
    options: &Options,
    elsewhere: Option<&Start>,
) -> Result<Base> {
    let base = Base::find(repo, options.base.as_deref())?;
    if options.issue.is_some() || assignment.pull.is_some() {
        let (env, branch) = (session.settings()?.env, base.branch.as_deref());
        assignment.take_issue(session, repo, branch, &env, options)?;
        if let Some(pull) = &assignment.pull {
            session.observer.see(Event::Note(&format!("Adding to {}", pull.html_url)));
            return Base::of_pull(repo, &remote_with_token(repo, branch, &env, &session.cancel)?, pull);
        }
    }
    // The destination makes sure that the base branch has this commit.
    let Some(start) = elsewhere else { return Ok(base) };
    let unknown =
        || Error::outside("the bundle's base is not in this checkout").with_hint("check out with `fetch-depth: 0`");
    Ok(Base { commit: repo.commit_of(&start.base)?.ok_or_else(unknown)?, ..base })
}

pub(super) fn open(session: &Session, repo: Repo, base: &str, options: &Options) -> Result<(Settings, Store)> {
    let files = RepoFiles { settings: repo.file_at(base, "agent.toml")?, dotenv_tracked: repo.tracks(".env")? };
    let mut settings = Settings::resolve(session.env.clone(), options, &repo.root, &files)?;
    crate::gate::Policy::new(&settings.rules)?;
    settings.warnings.iter().for_each(|warning| session.observer.see(Event::Warning(warning)));
    settings.sandbox.hide(&session.hidden);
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
    let folder = store.repo.folder_of(&session.dir);
    rules.test = trees.iter().find_map(|tree| proof::detect_tests_in(store, tree, &folder).transpose()).transpose()?;
    rules.detected_in = Some(folder);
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
    settings: &Settings,
) -> Result<String> {
    if let Some(pull) = &base.follow_up {
        return store.tree_of(&pull.commit);
    }
    if !options.include_dirty {
        return Ok(base_tree.into());
    }
    if store.repo.commit_of("HEAD")?.as_ref() != Some(&base.commit) {
        return Err(Error::usage(
            "--include-dirty starts from your checkout, which is not at --base",
            "leave out one of them",
        ));
    }
    screening::dirty_tree(store, base_tree, settings, &*session.observer)
}
