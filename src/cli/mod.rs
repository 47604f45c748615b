//! The command line: arguments in, text and an exit code out. Nothing else in the crate prints.

mod action;
mod args;
mod branches;
mod chat;
mod config;
mod demo;
mod diff_editor;
mod doctor;
mod embeddings;
mod eval;
mod eval_args;
mod eval_report;
mod evolve;
mod flags;
mod footer;
mod index;
mod init;
mod input;
mod mcp;
mod mine;
mod output;
mod progress;
mod prompt;
mod reference;
mod runner_log;
mod runs;
mod screen;
mod search;
mod secret_input;
mod sessions;
mod signals;
mod speech;
mod story;
mod style;
mod summary;
mod typing;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use args::{Cli, Command, VerifyArgs};
use output::{Output, exit_code};
use runner_log::CommandsOff;
use sessions::{session, session_with_typing, surroundings};

use crate::config::Env;
use crate::task::{self, Request, Resumption};
use crate::types::{Error, Options, Result, Work};

pub(crate) fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    let cli = match Cli::read(&words) {
        Ok(cli) => cli,
        Err(error) => {
            let json = words.iter().any(|word| word == "--json");
            return Output { json }.instead_of_a_command(&error).into();
        }
    };
    let output = Output { json: cli.json };
    let mut quiet = CommandsOff::in_actions();
    let code = run(cli, output, &mut quiet).unwrap_or_else(|error| {
        output.error(&error);
        exit_code(&error)
    });
    code.into()
}

fn run(cli: Cli, output: Output, quiet: &mut Option<CommandsOff>) -> Result<u8> {
    let dir = enter(cli.directory.as_deref())?;
    let elsewhere = cli.directory.as_ref().map(|_| dir.as_path());
    let here = |stdin_is_spent| session(dir.clone(), Env::of_process([]), stdin_is_spent);
    let outcome = match cli.command {
        Command::Task { text, mut options, no_test_detection } => {
            options.checks.detects_no_tests = no_test_detection;
            let work = Work::Task { text: input::task(text.as_deref(), &options)? };
            task::carry_out(here(text.as_deref().is_some_and(input::is_stdin))?, Request::new(work), options)?
        }
        Command::Apply { file, options } => {
            let work = Work::Diff { bytes: input::diff(&file)? };
            task::carry_out(here(input::is_stdin(file.as_os_str()))?, Request::new(work), options)?
        }
        Command::Resume { run, from, approval, answer, message, options } => {
            let (session, typing) = session_with_typing(dir.clone(), Env::of_process([]), false)?;
            let resumption =
                Resumption { run, from, decision: approval.decision(), answer, message, is_for_a_chat: false };
            match task::earlier_chat(&session, resumption.run.as_deref()) {
                Ok(Some(_)) if options.publishing.pr || options.publishing.push => {
                    task::publish_chat(session, resumption, options)?
                }
                Ok(Some(_)) => return chat::talk(session, typing, Some(resumption), options, output),
                _ => task::carry_out(session, Request::Resume(resumption), options)?,
            }
        }
        Command::Verify(VerifyArgs { revision, base, include_dirty, cross_check, checks, sandbox, models, limits }) => {
            let options = Options { base, include_dirty, checks, sandbox, models, limits, ..Options::default() };
            let claim = cross_check.as_deref().map(|text| input::task(Some(text), &options)).transpose()?;
            let session = here(cross_check.as_deref().is_some_and(input::is_stdin))?;
            task::verify(&session, revision.as_deref(), claim.as_deref(), &options)?
        }
        Command::Action(arguments) => return action::run(arguments, here(false)?, output, quiet),
        Command::Eval(arguments) => return eval::run(*arguments, &dir, output),
        Command::Evolve(arguments) => return evolve::run(arguments, &|| here(false), output),
        Command::Serve(arguments) => return evolve::serve(arguments, &|| here(false)),
        Command::Chat(arguments) => {
            let (session, typing) = session_with_typing(dir.clone(), Env::of_process([]), false)?;
            return chat::run(arguments, session, typing, output);
        }
        Command::Index(arguments) => return index::run(&arguments, &dir, output).map(|()| 0),
        Command::Search(arguments) => return search::run(&arguments, &dir, output).map(|()| 0),
        Command::Mcp(arguments) => return mcp::run(arguments, &here(false)?, output),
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
