//! The person at a chat's prompt, or the lines that are piped in for one.

use std::io::{BufRead, IsTerminal, Read};
use std::path::PathBuf;
use std::sync::Arc;

use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Config, Editor};

use super::commands::{self, Line};
use super::completion::Completion;
use crate::cli::output::{Output, to_stderr, to_stdout};
use crate::cli::style::{FAINT, PLAIN, Paint, STRONG};
use crate::cli::summary;
use crate::cli::typing::Typing;
use crate::task::{Partner, Session, Shown, Wish};
use crate::types::limits::TASK;
use crate::types::secrets::redact;
use crate::types::text::{count, from_saved};
use crate::types::{Cancel, Context, Error, Event, Observer, Result};

pub(super) struct Keyboard {
    editor: Editor<Completion, DefaultHistory>,
    history: PathBuf,
    /// `None` for lines that are piped in, each of which is a turn of its own.
    typing: Option<Arc<Typing>>,
    observer: Arc<dyn Observer>,
    output: Output,
    /// From `/plan TEXT` until `/go`, for a person.
    is_planning: bool,
    /// Why no more is read.
    pub refusal: Option<Error>,
}

impl Keyboard {
    pub fn open(session: &Session, typing: Arc<Typing>, output: Output) -> Result<Self> {
        let config = Config::builder().completion_type(CompletionType::List).completion_show_all_if_ambiguous(true);
        let mut editor = Editor::with_config(config.build()).context("set up the prompt")?;
        let repo = crate::git::Repo::discover(&session.dir, &Cancel::default()).ok();
        editor.set_helper(Some(Completion { repo, changed_paths: Vec::new() }));
        let history = session.home()?.chat_history();
        let _ = editor.load_history(&history);
        let typing = if std::io::stdin().is_terminal() { Some(typing) } else { None };
        Ok(Self {
            editor,
            history,
            typing,
            observer: Arc::clone(&session.observer),
            output,
            is_planning: false,
            refusal: None,
        })
    }

    fn next_line(&mut self) -> Option<String> {
        let line = match self.typing.as_ref().and_then(|typing| typing.take_line()) {
            Some(line) => {
                to_stderr(&Paint::stderr().block("> ", STRONG, &line));
                line
            }
            None => self.read_lines()?.trim_start_matches('\u{feff}').trim().to_owned(),
        };
        if self.typing.is_some() && self.editor.add_history_entry(redact(&line)).is_ok() {
            // Without its history the prompt still works.
            let _ = self.editor.append_history(&self.history);
        }
        Some(line)
    }

    /// A line that ends in a backslash goes on in the next.
    fn read_lines(&mut self) -> Option<String> {
        let mut text = String::new();
        loop {
            let prompt = if self.output.json {
                ""
            } else if !text.is_empty() {
                "… "
            } else if self.is_planning {
                "plan> "
            } else {
                "> "
            };
            let line = match &self.typing {
                Some(typing) => typing.at_the_prompt(|draft| self.editor.readline_with_initial(prompt, (draft, ""))),
                None => piped_line(),
            };
            if let Err(error) = TASK.check("the message", (text.len() + line.as_ref().map_or(0, String::len)) as u64)
                && self.typing.is_none()
            {
                self.refusal = Some(error);
                return None;
            }
            match line {
                Ok(line) if line.ends_with('\\') => text += &format!("{}\n", &line[..line.len() - 1]),
                Ok(line) => return Some(text + &line),
                Err(ReadlineError::Interrupted) => text.clear(),
                Err(_) => return None,
            }
        }
    }

    fn print(&self, text: impl Fn(Paint) -> String) {
        self.observer.see(Event::Note(""));
        if self.output.json { to_stderr(&text(Paint::stderr())) } else { _ = to_stdout(&text(Paint::stdout())) }
    }

    /// What to type next, for a person.
    fn hint(&self, text: &str) {
        if self.typing.is_some() {
            self.observer.see(Event::Note(""));
            to_stderr(&format!("\n{}", Paint::stderr().block("", FAINT, text)));
        }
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
            let line = self.next_line()?;
            if line.is_empty() {
                continue;
            }
            match commands::read(&line, self.is_planning) {
                Line::Wish(wish) => {
                    if let Wish::Say { plan, .. } = wish {
                        self.is_planning = plan && self.typing.is_some();
                    }
                    return Some(wish);
                }
                Line::Note(note) => self.show(Shown::Note(&note)),
                Line::Exit => return None,
            }
        }
    }

    fn show(&mut self, shown: Shown<'_>) {
        match shown {
            Shown::Reply(_) if std::io::stdout().is_terminal() || self.output.json => {}
            Shown::Note(text) | Shown::Reply(text) => self.print(|paint| paint.block("", PLAIN, text)),
            Shown::Diff(diff) => self.print(|paint| paint.diff(&redact(diff))),
            Shown::Plan(steps) => self.print(|paint| paint.plan(steps)),
            Shown::Planned => {
                self.is_planning = self.typing.is_some();
                self.hint("A message revises the plan. /go carries it out.");
            }
            Shown::Changed(paths) => {
                self.hint(&format!(
                    "{} changed. Next: /diff, /test, /apply, /pr or /undo.",
                    count(paths.len(), "file")
                ));
                if let Some(completion) = self.editor.helper_mut() {
                    completion.changed_paths = paths.to_vec();
                }
            }
            Shown::Outcome(outcome) => self.print(|paint| format!("\n{}", summary::ending(outcome, paint))),
            Shown::Error(error) => {
                self.observer.see(Event::Note(""));
                Output { json: false }.error(error);
            }
        }
    }

    fn is_waiting(&mut self, is_waiting: bool) {
        match &self.typing {
            Some(typing) if is_waiting => typing.start(),
            Some(typing) => drop(typing.stop()),
            None => {}
        }
    }
}
