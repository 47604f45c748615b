//! Asking the person at the terminal.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};

use rustix::termios::{QueueSelector, tcflush};

use super::diff_editor;
use super::output::to_stderr;
use super::progress::Progress;
use super::style::{DOUBTFUL, GUTTER, PLAIN, Paint, STRONG};
use super::typing::{Typing, has_input};
use crate::types::{Answerer, Approval, Approver, Cancel, Decision};

#[derive(Clone)]
pub(super) struct Prompt {
    keyboard: Arc<File>,
    progress: Arc<Progress>,
    typing: Arc<Typing>,
    cancel: Cancel,
    /// What needs no more asking. It is kept nowhere but here, so nothing else can grant it.
    approves_all: bool,
    approves_diffs: bool,
    approved_commands: HashSet<String>,
    /// The last diff that was edited, and what was made of it.
    last_edit: Option<(String, String)>,
}

impl Prompt {
    /// `None` unless a person can both see a diff and answer.
    pub fn open(stdin_is_spent: bool, progress: &Arc<Progress>, typing: &Arc<Typing>, cancel: &Cancel) -> Option<Self> {
        if !io::stderr().is_terminal() {
            return None;
        }
        let keyboard = match (io::stdin().is_terminal(), stdin_is_spent) {
            (true, _) => io::stdin().as_fd().try_clone_to_owned().ok()?.into(),
            (false, true) => File::open("/dev/tty").ok()?,
            (false, false) => return None,
        };
        Some(Self {
            keyboard: Arc::new(keyboard),
            progress: Arc::clone(progress),
            typing: Arc::clone(typing),
            cancel: cancel.clone(),
            approves_all: false,
            approves_diffs: false,
            approved_commands: HashSet::new(),
            last_edit: None,
        })
    }

    fn ask(&mut self, approval: &Approval) -> Option<Decision> {
        let paint = Paint::stderr();
        let (question, choices) = match approval {
            Approval::Diff(_) => ("Apply this change?", "[e]dit it, all [d]iffs but no commands"),
            Approval::Command(command) => {
                to_stderr(&format!("\n{}\n", paint.block("  $ ", STRONG, command)));
                ("Run this command?", "always [t]his command")
            }
        };
        // What was typed before the question appeared is no answer to it.
        tcflush(&self.keyboard, QueueSelector::IFlush).ok()?;
        loop {
            let answer = self.line(&format!("{} [y]es, [n]o, {choices}, [a]ll: ", paint.text(DOUBTFUL, question)))?;
            match (answer.to_lowercase().as_str(), approval) {
                ("y" | "yes", _) => {}
                ("n" | "no", _) => return self.line("Why not? (Enter gives no reason): ").map(Decision::Reject),
                ("a" | "all", _) => self.approves_all = true,
                ("d" | "diffs", Approval::Diff(_)) => self.approves_diffs = true,
                ("t" | "always", Approval::Command(line)) => drop(self.approved_commands.insert(line.clone())),
                ("e" | "edit", Approval::Diff(diff)) => match self.edit(diff) {
                    Some(own) => return Some(Decision::Amend(own)),
                    None => continue,
                },
                _ => continue,
            }
            return Some(Decision::Approve);
        }
    }

    /// An edit that the gate has turned down opens again as it was left. `None` if there is nothing new to apply.
    fn edit(&mut self, diff: &str) -> Option<String> {
        let earlier = self.last_edit.as_ref().filter(|(of, _)| of == diff).map(|(_, own)| own.as_str());
        let why_not = match diff_editor::edit(earlier.unwrap_or(diff), &self.cancel) {
            Ok(own) if own == diff => "The diff is as it was.".into(),
            Ok(own) if own.trim().is_empty() => "Nothing is left of the diff. To turn it down, answer n.".into(),
            Ok(own) => {
                self.last_edit = Some((diff.into(), own.clone()));
                return Some(own);
            }
            Err(error) => error.to_string(),
        };
        to_stderr(&Paint::stderr().block("", PLAIN, &why_not));
        None
    }

    /// Has the screen and the keyboard for `ask` alone.
    fn alone<T>(&self, ask: impl FnOnce() -> T) -> T {
        self.typing.pause(|| self.progress.pause(ask))
    }

    /// `None` at the end of input, or once the run is told to stop.
    fn line(&self, question: &str) -> Option<String> {
        to_stderr(question);
        // The read has a thread of its own, because a signal does not end it and macOS cannot poll /dev/tty.
        let (sender, typed) = mpsc::channel();
        let keyboard = Arc::clone(&self.keyboard);
        let wanted = self.cancel.child();
        let still_wanted = wanted.clone();
        std::thread::spawn(move || sender.send(read_line(&keyboard, &still_wanted)));
        let line = loop {
            match typed.recv_timeout(Cancel::POLL) {
                Err(RecvTimeoutError::Timeout) if !self.cancel.is_cancelled() => {}
                received => break received.ok().flatten(),
            }
        };
        // A chat goes on, and the keys that follow are its own.
        wanted.cancel();
        if line.is_none() {
            to_stderr("\n");
        }
        line
    }
}

impl Approver for Prompt {
    fn decide(&mut self, approval: &Approval) -> Decision {
        let is_granted = match approval {
            Approval::Diff(_) => self.approves_diffs,
            Approval::Command(line) => self.approved_commands.contains(line),
        };
        if is_granted || self.approves_all {
            return Decision::Approve;
        }
        self.clone().alone(|| self.ask(approval)).unwrap_or(Decision::Wait)
    }

    fn confirms(&self, description: &str, question: &str) -> Option<bool> {
        self.alone(|| {
            to_stderr(&format!("\n{description}"));
            tcflush(&self.keyboard, QueueSelector::IFlush).ok()?;
            let question = Paint::stderr().text(DOUBTFUL, question);
            loop {
                match self.line(&format!("{question} [y]es, [n]o: "))?.to_lowercase().as_str() {
                    "y" | "yes" => return Some(true),
                    "n" | "no" => return Some(false),
                    _ => {}
                }
            }
        })
    }
}

impl Answerer for Prompt {
    fn answer(&self, question: &str) -> Option<String> {
        self.alone(|| {
            let paint = Paint::stderr();
            to_stderr(&format!("\nThe model asks:\n{}", paint.block(GUTTER, STRONG, question)));
            tcflush(&self.keyboard, QueueSelector::IFlush).ok()?;
            self.line(&format!("{} (Enter leaves it for later): ", paint.text(DOUBTFUL, "Your answer")))
        })
    }

    fn interjections(&self) -> Vec<String> {
        self.typing.take_messages()
    }
}

/// Reads byte by byte, so that the next line stays in the terminal for the next question.
fn read_line(keyboard: &File, wanted: &Cancel) -> Option<String> {
    while !has_input(keyboard) {
        wanted.check().ok()?;
    }
    wanted.check().ok()?;
    let mut line = Vec::new();
    BufReader::with_capacity(1, keyboard).read_until(b'\n', &mut line).ok()?;
    if line.ends_with(b"\n") { Some(String::from_utf8_lossy(&line).trim().into()) } else { None }
}
