//! `agent chat`: the prompt, its history and its commands.

use std::io::{BufRead, IsTerminal, Read};
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use serde_json::json;
use signal_hook::consts::{SIGHUP, SIGTERM};

use super::output::{Output, json_to_stdout, to_stderr, to_stdout};
use super::style::{FAINT, PLAIN, Paint};
use super::summary;
use crate::task::{self, Partner, Resumption, Session, Shown, Wish};
use crate::types::limits::TASK;
use crate::types::secrets::redact;
use crate::types::text::{closest, from_saved};
use crate::types::{Context, Error, Event, Observer, Options, Result};

const COMMANDS: [(&str, &str); 10] = [
    ("/diff", "Show all changes so far"),
    ("/undo", "Undo the last turn that changed files"),
    ("/plan", "Show the plan; with text, make one and change nothing"),
    ("/test", "Run the checks"),
    ("/compact", "Sum up the conversation, to free the context"),
    ("/cost", "Show the tokens and the cost"),
    ("/commit", "Run the checks and commit on a branch; text gives the subject"),
    ("/pr", "The same, and open or update a pull request"),
    ("/help", "Show this"),
    ("/exit", "Leave, as Ctrl-D does. Ctrl-C stops only the turn"),
];

#[derive(Debug, Args)]
pub(super) struct ChatArgs {
    /// The chat to go on with [default: the latest here, unless it has ended in a commit]
    run: Option<String>,
    /// Start a new chat
    #[arg(long, conflicts_with = "run")]
    new: bool,
    #[command(flatten)]
    options: Options,
}

struct Keyboard {
    editor: DefaultEditor,
    history: PathBuf,
    observer: Arc<dyn Observer>,
    output: Output,
    /// Why no more is read.
    refusal: Option<Error>,
}

pub(super) fn run(arguments: ChatArgs, session: Session, output: Output) -> Result<u8> {
    let earlier = match &arguments.run {
        Some(name) => {
            let is_no_chat = || Error::usage(format!("run {name} is no chat"), "`agent resume` goes on with it");
            Some(task::earlier_chat(&session, Some(name))?.ok_or_else(is_no_chat)?)
        }
        None if arguments.new => None,
        None => task::open_chat(&session)?,
    };
    let resumption = earlier.map(|chat| Resumption { run: Some(chat.start.run.into()), ..Resumption::default() });
    talk(session, resumption, arguments.options, output)
}

pub(super) fn talk(session: Session, resumption: Option<Resumption>, options: Options, output: Output) -> Result<u8> {
    // Ctrl-C is for the turn. These are for the process, whose journal is always whole.
    for signal in [SIGTERM, SIGHUP] {
        signal_hook::flag::register_conditional_default(signal, Arc::new(true.into())).context("listen for signals")?;
    }
    let mut editor = DefaultEditor::new().context("set up the prompt")?;
    let history = session.home()?.chat_history();
    let _ = editor.load_history(&history);
    let mut keyboard = Keyboard { editor, history, observer: Arc::clone(&session.observer), output, refusal: None };
    to_stderr(&Paint::stderr().block("", FAINT, "Your checkout is not touched. /help lists the commands."));
    let outcome = task::chat(session, resumption, options, &mut keyboard)?;
    if let Some(outcome) = &outcome {
        keyboard.observer.see(Event::Note(&format!("To go on: agent chat {}", outcome.run)));
    }
    keyboard.refusal.map_or(Ok(()), Err)?;
    if output.json {
        json_to_stdout(&outcome.map_or(json!({"status": "no_change"}), |outcome| json!(outcome)))?;
    }
    Ok(0)
}

impl Keyboard {
    /// A line that ends in a backslash goes on in the next.
    fn line(&mut self) -> Option<String> {
        let mut text = String::new();
        let is_typed = std::io::stdin().is_terminal();
        loop {
            let prompt = if !is_typed || self.output.json {
                ""
            } else if text.is_empty() {
                "> "
            } else {
                "… "
            };
            let line = if is_typed { self.editor.readline(prompt) } else { piped_line() };
            if let Err(error) = TASK.check("the message", (text.len() + line.as_ref().map_or(0, String::len)) as u64)
                && !is_typed
            {
                self.refusal = Some(error);
                return None;
            }
            match line {
                Ok(line) if line.ends_with('\\') => text += &format!("{}\n", &line[..line.len() - 1]),
                Ok(line) => break text += &line,
                Err(ReadlineError::Interrupted) => text.clear(),
                Err(_) => return None,
            }
        }
        let text = text.trim_start_matches('\u{feff}').trim();
        if is_typed && self.editor.add_history_entry(redact(text)).is_ok() {
            // Without its history the prompt still works.
            let _ = self.editor.append_history(&self.history);
        }
        Some(text.into())
    }

    fn print(&self, text: impl Fn(Paint) -> String) {
        self.observer.see(Event::Note(""));
        if self.output.json { to_stderr(&text(Paint::stderr())) } else { _ = to_stdout(&text(Paint::stdout())) }
    }
}

/// Stops just past the limit, where the line editor would read on for good.
fn piped_line() -> Result<String, ReadlineError> {
    let mut line = Vec::new();
    if std::io::stdin().lock().take(TASK.bytes + "\r\n".len() as u64).read_until(b'\n', &mut line)? == 0 {
        return Err(ReadlineError::Eof);
    }
    Ok(from_saved(&line).trim_end_matches('\n').into())
}

impl Partner for Keyboard {
    fn wish(&mut self) -> Option<Wish> {
        loop {
            self.observer.see(Event::Note(""));
            to_stderr("\n");
            let line = self.line()?;
            let (word, rest) =
                line.split_once(char::is_whitespace).map_or((&*line, ""), |(word, rest)| (word, rest.trim()));
            let title = Some(rest.to_owned()).filter(|title| !title.is_empty());
            return Some(match word {
                "" => continue,
                "/exit" | "/quit" => return None,
                "/diff" => Wish::Diff,
                "/undo" => Wish::Undo,
                "/plan" => title.map_or(Wish::Plan, |text| Wish::Say { text, plan: true }),
                "/test" => Wish::Test,
                "/compact" => Wish::Compact,
                "/cost" => Wish::Cost,
                "/commit" | "/pr" => Wish::Commit { title, pr: word == "/pr" },
                "/help" => {
                    self.print(|_| COMMANDS.iter().map(|(name, what)| format!("{name:<9} {what}\n")).collect());
                    continue;
                }
                // A path is no command.
                _ if word.strip_prefix('/').is_some_and(|name| name.chars().all(char::is_alphabetic)) => {
                    let advice = closest(word, COMMANDS.map(|(name, _)| name))
                        .map_or("/help lists them.".into(), |name| format!("Did you mean {name}?"));
                    self.show(Shown::Note(&format!("There is no command {word}. {advice}")));
                    continue;
                }
                _ => Wish::Say { text: line.clone(), plan: false },
            });
        }
    }

    fn show(&mut self, shown: Shown<'_>) {
        match shown {
            Shown::Reply(_) if std::io::stdout().is_terminal() || self.output.json => {}
            Shown::Note(text) | Shown::Reply(text) => self.print(|paint| paint.block("", PLAIN, text)),
            Shown::Diff(diff) => self.print(|paint| paint.diff(&redact(diff))),
            Shown::Plan(steps) => self.print(|paint| paint.plan(steps)),
            Shown::Outcome(outcome) => self.print(|paint| format!("\n{}", summary::ending(outcome, paint))),
            Shown::Error(error) => {
                self.observer.see(Event::Note(""));
                Output::new(false).error(error);
            }
        }
    }
}
