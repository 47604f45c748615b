//! The command line: arguments in, text and an exit code out. Nothing else in the crate prints.

mod action;
mod args;
mod chat;
mod config;
mod demo;
mod doctor;
mod embeddings;
mod eval;
mod eval_args;
mod eval_report;
mod evolve;
mod flags;
mod index;
mod init;
mod input;
mod mcp;
mod output;
mod progress;
mod prompt;
mod reference;
mod runs;
mod search;
mod secret_input;
mod signals;
mod story;
mod style;
mod summary;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use args::{Cli, Command};
use output::Output;
use progress::Progress;
use prompt::Prompt;

use crate::config::{Env, Settings};
use crate::git::Repo;
use crate::task::{Resumption, Session};
use crate::types::{Cancel, Error, ErrorKind, Options, Result, Status, Work};

const WRONG_USAGE: u8 = 2;

pub(crate) fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    let cli = match Cli::read(&words) {
        Ok(cli) => cli,
        Err(error) => {
            return Output::new(words.iter().any(|word| word == "--json")).instead_of_a_command(&error).into();
        }
    };
    let output = Output::new(cli.json);
    let code = run(cli, output).unwrap_or_else(|error| {
        output.error(&error);
        exit_code(&error)
    });
    code.into()
}

fn exit_code(error: &Error) -> u8 {
    match error.kind() {
        ErrorKind::Usage => WRONG_USAGE,
        ErrorKind::Outside => Status::Error.exit_code(),
        ErrorKind::Interrupted => Status::Interrupted.exit_code(),
    }
}

fn run(cli: Cli, output: Output) -> Result<u8> {
    let dir = enter(cli.directory.as_deref())?;
    let elsewhere = cli.directory.is_some().then_some(dir.as_path());
    let here = |stdin_is_spent| session(dir.clone(), Env::of_process([]), stdin_is_spent);
    let outcome = match cli.command {
        Command::Task { text, flags } => {
            let options = Options::from(flags);
            let work = Work::Task { text: input::task(text.as_deref(), &options)? };
            here(text.as_deref().is_some_and(input::is_stdin))?.start(work, options)?
        }
        Command::Apply { file, flags } => {
            let work = Work::Diff { bytes: input::diff(&file)? };
            here(input::is_stdin(file.as_os_str()))?.start(work, flags.into())?
        }
        Command::Resume { run, from, answer, flags } => {
            let (session, resumption) = (here(false)?, Resumption { run, from, decision: answer.decision() });
            if session.earlier_chat(resumption.run.as_deref(), |_| true).is_ok_and(|chat| chat.is_some()) {
                return chat::talk(session, Some(resumption), flags.into(), output);
            }
            session.resume(resumption, flags.into())?
        }
        Command::Verify(arguments) => {
            let options = Options { base: arguments.base, ..arguments.checks.into() };
            here(false)?.verify(arguments.revision.as_deref(), &options)?
        }
        Command::Action(arguments) => return action::run(arguments, here(false)?, output),
        Command::Eval(arguments) => return eval::run(*arguments, &dir, output),
        Command::Evolve(arguments) => return evolve::run(arguments, &|| here(false), output),
        Command::Serve(arguments) => return evolve::serve(arguments, &|| here(false)),
        Command::Chat(arguments) => return chat::run(arguments, here(false)?, output),
        Command::Index(arguments) => return index::run(&arguments, &dir, output).map(|()| 0),
        Command::Search(arguments) => return search::run(&arguments, &dir, output).map(|()| 0),
        Command::Mcp(arguments) => return mcp::run(arguments, here(false)?, output),
        Command::Completions { shell } => return reference::completions(shell, output).map(|()| 0),
        Command::Runs(arguments) => return runs::run(arguments, &dir, output).map(|()| 0),
        Command::Config { action } => return config::run(action, &dir, output),
        Command::Doctor { wait } => return doctor::run(Duration::from_secs(wait.get()), dir, output),
        Command::Init(arguments) => return init::run(arguments, &dir, output).map(|()| 0),
        Command::Demo(arguments) => return demo::run(&arguments, &dir, output),
    };
    summary::print(&outcome, elsewhere, output)?;
    Ok(outcome.status.exit_code())
}

/// Follows `-C` as git does, so that every other relative path starts there too.
fn enter(directory: Option<&Path>) -> Result<PathBuf> {
    directory.map_or(Ok(()), std::env::set_current_dir).and_then(|()| std::env::current_dir()).map_err(|error| {
        let folder = directory.unwrap_or(Path::new(".")).display();
        Error::usage(format!("cannot enter the folder {folder}: {error}"), "name a git repository with -C")
    })
}

/// A session that shows its progress, stops on a signal, and asks if there is a terminal to ask at.
fn session(dir: PathBuf, env: Env, stdin_is_spent: bool) -> Result<Session> {
    let mut session = Session::new(dir, env);
    let progress = Arc::new(Progress::new());
    signals::forward_to(&session.cancel)?;
    if let Some(prompt) = Prompt::open(stdin_is_spent, &progress, &session.cancel) {
        session.approver = Some(Box::new(prompt));
        session.attended = true;
    }
    session.observer = progress;
    Ok(session)
}

/// For commands that need no repository: the one around `dir`, if any, and the user's settings with its `.env`.
fn surroundings(dir: &Path) -> Result<(Option<PathBuf>, Settings)> {
    let root = Repo::discover(dir, &Cancel::default()).ok().map(|repo| repo.root);
    Ok((root, Session::new(dir.into(), Env::of_process([])).settings()?))
}
