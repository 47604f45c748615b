//! Asking the person at the terminal.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};

use rustix::termios::{QueueSelector, tcflush};

use super::output::to_stderr;
use super::progress::Progress;
use super::style::{DOUBTFUL, GUTTER, Paint, STRONG};
use crate::types::{Answerer, Approval, Approver, Cancel, Decision};

#[derive(Clone)]
pub(super) struct Prompt {
    keyboard: Arc<File>,
    progress: Arc<Progress>,
    cancel: Cancel,
}

impl Prompt {
    /// `None` unless a person can both see a diff and answer.
    pub fn open(stdin_is_spent: bool, progress: &Arc<Progress>, cancel: &Cancel) -> Option<Self> {
        if !io::stderr().is_terminal() {
            return None;
        }
        let keyboard = match (io::stdin().is_terminal(), stdin_is_spent) {
            (true, _) => io::stdin().as_fd().try_clone_to_owned().ok()?.into(),
            (false, true) => File::open("/dev/tty").ok()?,
            (false, false) => return None,
        };
        Some(Self { keyboard: Arc::new(keyboard), progress: Arc::clone(progress), cancel: cancel.clone() })
    }

    fn ask(&self, approval: &Approval) -> Option<Decision> {
        let paint = Paint::stderr();
        let question = match approval {
            Approval::Diff(_) => "Apply this change?",
            Approval::Command(command) => {
                to_stderr(&format!("\n{}\n", paint.block("  $ ", STRONG, command)));
                "Run this command?"
            }
        };
        // What was typed before the question appeared is no answer to it.
        tcflush(&self.keyboard, QueueSelector::IFlush).ok()?;
        loop {
            let answer = self.line(&format!("{} [y]es, [n]o, [a]ll from now on: ", paint.text(DOUBTFUL, question)))?;
            match answer.to_lowercase().as_str() {
                "y" | "yes" => return Some(Decision::Approve),
                "a" | "all" => return Some(Decision::ApproveAll),
                "n" | "no" => return self.line("Why not? (Enter gives no reason): ").map(Decision::Reject),
                _ => {}
            }
        }
    }

    /// `None` at the end of input, or once the run is told to stop.
    fn line(&self, question: &str) -> Option<String> {
        to_stderr(question);
        // The read has a thread of its own, because a signal does not end it and macOS cannot poll /dev/tty.
        let (sender, typed) = mpsc::channel();
        let keyboard = Arc::clone(&self.keyboard);
        std::thread::spawn(move || sender.send(read_line(&keyboard)));
        let line = loop {
            match typed.recv_timeout(Cancel::POLL) {
                Err(RecvTimeoutError::Timeout) if !self.cancel.is_cancelled() => {}
                received => break received.ok().flatten(),
            }
        };
        if line.is_none() {
            to_stderr("\n");
        }
        line
    }
}

impl Approver for Prompt {
    fn decide(&mut self, approval: &Approval) -> Decision {
        self.progress.pause(|| self.ask(approval)).unwrap_or(Decision::Wait)
    }

    fn confirms(&self, description: &str, question: &str) -> Option<bool> {
        self.progress.pause(|| {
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
        self.progress.pause(|| {
            let paint = Paint::stderr();
            to_stderr(&format!("\nThe model asks:\n{}", paint.block(GUTTER, STRONG, question)));
            tcflush(&self.keyboard, QueueSelector::IFlush).ok()?;
            self.line(&format!("{} (Enter leaves it for later): ", paint.text(DOUBTFUL, "Your answer")))
        })
    }
}

/// Reads byte by byte, so that the next line stays in the terminal for the next question.
fn read_line(keyboard: &File) -> Option<String> {
    let mut line = Vec::new();
    BufReader::with_capacity(1, keyboard).read_until(b'\n', &mut line).ok()?;
    if line.ends_with(b"\n") { Some(String::from_utf8_lossy(&line).trim().into()) } else { None }
}
