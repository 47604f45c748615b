//! `agent chat`.

mod commands;
mod completion;
mod keyboard;

use std::sync::Arc;

use clap::Args;
use serde_json::json;
use signal_hook::consts::{SIGHUP, SIGTERM};

use super::output::{Output, json_to_stdout, to_stderr};
use super::style::{FAINT, Paint, STRONG};
use super::summary;
use super::typing::{Typing, end_cleanly_on};
use crate::task::{self, Resumption, Session};
use crate::types::{Context, Event, Options, Result};
use keyboard::Keyboard;

#[derive(Debug, Args)]
pub(super) struct ChatArgs {
    /// Any run to go on with [default: the latest here if it is a chat, unless it has ended in a commit]
    run: Option<String>,
    /// Start a new chat
    #[arg(long, conflicts_with = "run")]
    new: bool,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(arguments: ChatArgs, session: Session, typing: Arc<Typing>, output: Output) -> Result<u8> {
    let run = match arguments.run {
        None if !arguments.new => task::open_chat(&session)?.map(|chat| chat.start.run.into()),
        named => named,
    };
    let resumption = run.map(|run| Resumption { run: Some(run), ..Resumption::default() });
    talk(session, typing, resumption, arguments.options, output)
}

pub(super) fn talk(
    session: Session,
    typing: Arc<Typing>,
    resumption: Option<Resumption>,
    options: Options,
    output: Output,
) -> Result<u8> {
    // Ctrl-C is for the turn. These are for the process, whose journal is always whole.
    end_cleanly_on([SIGTERM, SIGHUP]).context("listen for signals")?;
    let observer = Arc::clone(&session.observer);
    let mut keyboard = Keyboard::open(&session, typing, output)?;
    if resumption.is_none() {
        to_stderr(&Paint::stderr().block("", STRONG, &whereabouts(&session, &options)?));
    }
    let greeting = "Your files stay as they are until you /apply. /help lists the commands.";
    to_stderr(&Paint::stderr().block("", FAINT, greeting));
    let outcome = task::chat(session, resumption, options, &mut keyboard)?;
    observer.see(Event::Note(""));
    if let Some(outcome) = &outcome {
        to_stderr(&summary::next_after_a_chat(outcome, Paint::stderr()));
    }
    keyboard.refusal.map_or(Ok(()), Err)?;
    if output.json {
        json_to_stdout(&outcome.map_or(json!({"status": "no_change"}), |outcome| json!(outcome)))?;
    }
    Ok(0)
}

/// The repository, the branch and the model of a new chat.
fn whereabouts(session: &Session, options: &Options) -> Result<String> {
    let repo = session.repo()?;
    let branch = options.base.clone().or(repo.current_branch()?).map(|name| format!(" on {name}"));
    let model = session.settings_at(Some(&repo), None, options)?.model.map(|name| format!(", with {name}"));
    let folder = repo.root.file_name().unwrap_or_default().display();
    Ok(format!("{folder}{}{}", branch.unwrap_or_default(), model.unwrap_or_default()))
}
