//! All that can be found wrong before a token is spent.

use super::author::Author;
use super::base::Base;
use super::model_author::ModelAuthor;
use super::ready_made::{ReadyMade, applied_diff};
use super::uncommitted::{self, UncommittedWarning};
use super::worker::Worker;
use super::{Assignment, Project, Run, Session, pictures, screening};
use crate::config::Settings;
use crate::git::{Repo, Store};
use crate::journal::{Runs, Start, StoredOptions};
use crate::model;
use crate::publish::{Destination, collide, remote_with_token};
use crate::types::{Attachment, Error, Event, ModelOptions, Options, Publishing, REPLAY, Result, Work};
use crate::workers::{WorkerCommand, anchored};

pub(super) fn new_run(session: Session, mut assignment: Assignment, mut options: Options) -> Result<Run> {
    anchor_replay_file(&mut options.models.model);
    screening::check_size(&assignment.work)?;
    if matches!(&assignment.work, Work::Task { text } if text.trim().is_empty())
        && options.issue.is_none()
        && !options.chat
    {
        return Err(Error::usage("the task is empty", "say what to do, as in: agent task \"Fix the failing test\""));
    }
    check_cross_check(&assignment.work, &options)?;
    let images = pictures::read(&options.images)?;
    let repo = session.repo()?;
    let base = find_base(&session, &repo, &mut assignment, &options)?;
    let Assignment { mut work, closes, author, thread, .. } = assignment;
    check_branch(&repo, options.publishing.branch.as_deref())?;
    if uncommitted::has_changed_settings(&repo)? {
        session.observer.see(Event::Warning(&format!("{}.", uncommitted::SETTINGS_ARE_LEFT_OUT)));
    }
    let mut project = Project::open(&session, repo, &base.commit, &options)?;
    // It is journalled, so that the run goes on with the same one whatever the settings then say.
    let takes_a_worker = author.is_none() && matches!(work, Work::Task { .. }) && !options.chat;
    let named = if takes_a_worker { project.settings.worker.as_deref() } else { None };
    options.worker = named.map(|spec| anchored(spec, &session.dir));
    let author = match (author, &work) {
        (Some(author), _) => author,
        (None, Work::Task { .. }) => author_for(&session, &mut project, &options)?,
        (None, _) => Box::new(ReadyMade),
    };

    let base_tree = project.store.tree_of(&base.commit)?;
    let start_tree = match &base.follow_up {
        Some(pull) => project.store.tree_of(&pull.commit)?,
        None if options.include_dirty => uncommitted::tree(&project, &base_tree, &*session.observer)?,
        None => base_tree.clone(),
    };
    let (proposed_tree, mails) =
        applied_diff(&project.store, &start_tree, &work)?.map(|applied| (applied.tree, applied.mails)).unzip();
    if !options.checks.detects_no_tests {
        project.detect_tests(&session, &[&start_tree, proposed_tree.as_ref().unwrap_or(&start_tree)])?;
    }
    if options.tdd && project.settings.rules.test.is_none() {
        return Err(Error::usage("--tdd needs a test command, and none was detected", "give one with --test"));
    }

    let destination = destination(&session, &project, base.branch.as_deref(), &options.publishing)?;
    if let (Some(destination), None) = (&destination, &base.follow_up) {
        destination.check(
            &project.store,
            &base.commit,
            base.branch.as_deref(),
            options.publishing.branch.as_deref(),
        )?;
    }
    screening::check_size(&work)?;
    for fault in thread.attachments.iter().filter_map(Attachment::fault) {
        session.observer.see(Event::Warning(&format!("The run goes on without an attachment: {fault}")));
    }
    screening::redact_words(&mut work, &mut options.publishing);
    // A chat says so itself, with the way to bring it in.
    let leaves_uncommitted_out = !options.include_dirty && base.follow_up.is_none() && !options.chat;
    let journal = Runs(project.settings.home.runs()).create(Start {
        run: Runs::new_id(),
        agent_version: env!("CARGO_PKG_VERSION").into(),
        repository: project.store.repo.root.clone(),
        base: base.commit,
        base_branch: base.branch,
        follow_up: base.follow_up,
        merge: base.merge,
        thread,
        options: StoredOptions::new(&options, &session.restrictions),
        rules: project.settings.rules.clone(),
        base_tree,
        start_tree,
        proposed_tree,
        work,
        images,
        mails: mails.unwrap_or_default(),
        closes,
    })?;
    let warning =
        if leaves_uncommitted_out { Some(UncommittedWarning::start(&project, &session.observer)?) } else { None };
    Ok(Run {
        session,
        project,
        journal,
        author,
        destination,
        decided: None,
        resumed_with: Publishing::default(),
        _uncommitted_warning: warning,
    })
}

fn find_base(session: &Session, repo: &Repo, assignment: &mut Assignment, options: &Options) -> Result<Base> {
    let base = Base::find(repo, options.base.as_deref())?;
    if options.issue.is_some() || assignment.pull.is_some() {
        let env = session.settings()?.env;
        let branch = base.branch.as_deref();
        assignment.take_issue(session, repo, branch, &env, options)?;
        if let Some(pull) = &assignment.pull {
            session.observer.see(Event::Note(&format!("Adding to {}", pull.html_url)));
            let store = Store::open(repo.clone(), &session.home()?.objects())?;
            return Base::of_pull(
                &store,
                &remote_with_token(repo, branch, &env, &session.cancel)?,
                pull,
                assignment.merging(),
            );
        }
    }
    Ok(Base { commit: assignment.base.take().unwrap_or(base.commit), ..base })
}

/// In a chat it is a model, whoever began the work.
pub(super) fn author_for(session: &Session, project: &mut Project, options: &Options) -> Result<Box<dyn Author>> {
    project.has_worker = options.worker.is_some();
    let settings = &project.settings;
    let connect = || model::connect(settings.model.as_deref(), settings, &*session.observer, &session.cancel);
    if !options.chat
        && let Some(spec) = &options.worker
    {
        let command = find_worker(spec, settings, options)?;
        return Ok(Box::new(Worker::new(command, if options.cross_check { Some(connect()?) } else { None })));
    }
    let model = connect()?;
    let stronger = options.escalate.as_deref().map(|name| model::connect(Some(name), settings, &(), &session.cancel));
    Ok(Box::new(ModelAuthor::new(model, stronger.transpose()?)))
}

/// Refuses the flags that cannot be kept with it.
pub(crate) fn find_worker(spec: &str, settings: &Settings, options: &Options) -> Result<WorkerCommand> {
    if options.limits.max_cost.is_some() {
        let hint = "limit it with --max-steps and --max-time";
        return Err(Error::usage("--max-cost cannot be kept, since a worker does not say what it spends", hint));
    }
    let ModelOptions { model, fallbacks, .. } = &options.models;
    if options.escalate.is_some() || (!options.cross_check && (model.is_some() || !fallbacks.is_empty())) {
        let hint = "a preset takes its model as in --worker codex:NAME; beside a worker, --model is for --cross-check";
        return Err(Error::usage("a worker and a model are both named", hint));
    }
    WorkerCommand::find(spec, &settings.env)
}

pub(super) fn destination(
    session: &Session,
    project: &Project,
    base_branch: Option<&str>,
    wanted: &Publishing,
) -> Result<Option<Destination>> {
    Destination::find(&project.store, base_branch, wanted, &project.settings.env, session.attended, &session.cancel)
}

/// Names a replay file from the root, since the run may be resumed from another folder.
pub(super) fn anchor_replay_file(model: &mut Option<String>) {
    if let Some(file) = model.as_ref().and_then(|model| std::path::absolute(model.strip_prefix(REPLAY)?).ok()) {
        *model = Some(format!("{REPLAY}{}", file.display()));
    }
}

pub(super) fn check_cross_check(work: &Work, options: &Options) -> Result<()> {
    if options.cross_check && !matches!(work, Work::Task { .. }) {
        let hint = "use `agent verify --cross-check TEXT` on the commit";
        return Err(Error::usage("a cross-check needs a task in words, and a ready-made change has none", hint));
    }
    Ok(())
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
