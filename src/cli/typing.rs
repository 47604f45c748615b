//! What a person types while the model is at work.

use std::io;
use std::os::fd::AsFd;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use anstyle_parse::{Params, Parser, Perform};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, Termios, tcgetattr, tcsetattr};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use super::output::to_stderr;
use super::progress::Progress;
use super::screen::Input;
use super::style::takes_escapes;
use crate::types::Cancel;
use crate::types::limits::TASK;
use crate::types::threads::lock;

const ESCAPE: u8 = 0x1b;
const MARK_PASTES: &str = "\x1b[?2004h";
const LEAVE_PASTES: &str = "\x1b[?2004l";

pub(super) struct Typing {
    typed: Arc<Mutex<Typed>>,
    listener: Mutex<Option<Listener>>,
    progress: Arc<Progress>,
    /// That of the turn.
    cancel: Cancel,
}

struct Listener {
    stop: Cancel,
    thread: JoinHandle<()>,
    /// The terminal's settings, if they were changed.
    before: Option<Termios>,
}

#[derive(Default)]
struct Typed {
    input: Input,
    is_pasting: bool,
    has_pressed_escape: bool,
    /// Some keys come as `ESC O` and a letter.
    is_in_a_key: bool,
}

impl Typing {
    pub fn new(progress: &Arc<Progress>, cancel: &Cancel) -> Self {
        Self {
            typed: Arc::default(),
            listener: Mutex::default(),
            progress: Arc::clone(progress),
            cancel: cancel.clone(),
        }
    }

    pub fn start(&self) {
        // Where no footer can be drawn, the terminal echoes and edits the line itself.
        let before = if takes_escapes(&io::stderr()) { read_key_by_key() } else { None };
        if before.is_some() {
            self.progress.go_live();
        }
        let stop = Cancel::default();
        let typed = Arc::clone(&self.typed);
        let progress = Arc::clone(&self.progress);
        progress.show_input(Some(lock(&typed).input.clone()));
        let [own_stop, turn] = [stop.clone(), self.cancel.clone()];
        let thread = std::thread::spawn(move || listen(&typed, &progress, &own_stop, &turn));
        *lock(&self.listener) = Some(Listener { stop, thread, before });
    }

    /// Says whether it was listening.
    pub fn stop(&self) -> bool {
        let Some(Listener { stop, thread, before }) = lock(&self.listener).take() else { return false };
        stop.cancel();
        let _ = thread.join();
        self.progress.show_input(None);
        if let Some(before) = before {
            to_stderr(LEAVE_PASTES);
            // The terminal may be gone.
            let _ = tcsetattr(io::stdin(), OptionalActions::Now, &before);
        }
        let Typed { input: Input { draft, queued }, has_pressed_escape, .. } = &mut *lock(&self.typed);
        // The commands were meant for after a turn that has now not ended.
        if self.cancel.is_cancelled() {
            let messages = queued.drain(..).filter(|line| !is_command(line)).collect::<Vec<_>>().join("\n");
            if !std::mem::take(has_pressed_escape) {
                *draft = format!("{messages} {draft}").trim().into();
            } else if !messages.is_empty() {
                queued.push(messages);
            }
        }
        true
    }

    /// Leaves the keyboard to `ask`.
    pub fn pause<T>(&self, ask: impl FnOnce() -> T) -> T {
        let was_listening = self.stop();
        let answer = ask();
        if was_listening {
            self.start();
        }
        answer
    }

    /// The lines for the model. A command waits for the end of the turn, and so does all that follows it.
    pub fn take_messages(&self) -> Vec<String> {
        let input = &mut lock(&self.typed).input;
        let count = input.queued.iter().take_while(|line| !is_command(line)).count();
        let messages: Vec<_> = input.queued.drain(..count).collect();
        if !messages.is_empty() {
            self.progress.show_input(Some(input.clone()));
        }
        messages
    }

    pub fn take_line(&self) -> Option<String> {
        let queued = &mut lock(&self.typed).input.queued;
        if queued.is_empty() { None } else { Some(queued.remove(0)) }
    }

    /// Has `read` finish what was begun during the turn. News from the background waits until it has.
    pub fn at_the_prompt<T>(&self, read: impl FnOnce(&str) -> T) -> T {
        let draft = std::mem::take(&mut lock(&self.typed).input.draft);
        self.progress.pause(|| read(&draft))
    }
}

impl Drop for Typing {
    fn drop(&mut self) {
        self.stop();
    }
}

/// A path is no command.
pub(super) fn is_command(line: &str) -> bool {
    let word = line.split_whitespace().next().unwrap_or_default();
    word.starts_with('!') || word.strip_prefix('/').is_some_and(|name| name.chars().all(char::is_alphabetic))
}

/// Gives the settings as they were. Ctrl-C stays a signal.
fn read_key_by_key() -> Option<Termios> {
    let before = tcgetattr(io::stdin()).ok()?;
    let mut settings = before.clone();
    settings.local_modes -= LocalModes::ICANON | LocalModes::ECHO;
    settings.special_codes[SpecialCodeIndex::VMIN] = 1;
    settings.special_codes[SpecialCodeIndex::VTIME] = 0;
    tcsetattr(io::stdin(), OptionalActions::Now, &settings).ok()?;
    to_stderr(MARK_PASTES);
    Some(before)
}

/// Waits a moment for some. A file that cannot be polled counts as having it.
pub(super) fn has_input(keyboard: impl AsFd) -> bool {
    let wait = Timespec::try_from(Cancel::POLL).ok();
    poll(&mut [PollFd::new(&keyboard, PollFlags::IN)], wait.as_ref()).is_ok_and(|ready| ready > 0)
}

/// Has these signals end the process as they would by default, but with the terminal as it is now.
pub(super) fn end_cleanly_on(signals: [i32; 2]) -> io::Result<()> {
    let settings = tcgetattr(io::stdin()).ok();
    let mut received = Signals::new(signals)?;
    std::thread::spawn(move || {
        let Some(signal) = received.forever().next() else { return };
        if let Some(settings) = settings {
            to_stderr(if takes_escapes(&io::stderr()) { LEAVE_PASTES } else { "" });
            let _ = tcsetattr(io::stdin(), OptionalActions::Now, &settings);
        }
        let _ = emulate_default_handler(signal);
    });
    Ok(())
}

fn listen(typed: &Mutex<Typed>, progress: &Progress, stop: &Cancel, turn: &Cancel) {
    let keyboard = io::stdin();
    let mut parser: Parser = Parser::default();
    let mut buffer = [0; 4096];
    while !stop.is_cancelled() {
        if !has_input(&keyboard) {
            continue;
        }
        let Ok(length @ 1..) = rustix::io::read(&keyboard, &mut buffer) else { return };
        // Other keys begin with the same byte.
        if buffer[..length] == [ESCAPE] && !has_input(&keyboard) {
            lock(typed).has_pressed_escape = true;
            turn.cancel();
            continue;
        }
        let mut typed = lock(typed);
        buffer[..length].iter().for_each(|byte| parser.advance(&mut *typed, *byte));
        progress.show_input(Some(typed.input.clone()));
    }
}

impl Perform for Typed {
    fn print(&mut self, letter: char) {
        if letter == '\x7f' {
            self.input.draft.pop();
        } else if !std::mem::take(&mut self.is_in_a_key) && (self.input.draft.len() as u64) < TASK.bytes {
            self.input.draft.push(letter);
        }
    }

    fn execute(&mut self, byte: u8) {
        let Input { draft, queued } = &mut self.input;
        match byte {
            b'\n' | b'\r' if self.is_pasting => draft.push('\n'),
            b'\n' | b'\r' if draft.ends_with('\\') => draft.replace_range(draft.len() - 1.., "\n"),
            b'\n' | b'\r' => {
                let line = std::mem::take(draft);
                if !line.trim().is_empty() {
                    queued.push(line.trim().into());
                }
            }
            b'\t' if self.is_pasting => draft.push('\t'),
            // Ctrl-H, Ctrl-U and Ctrl-W.
            0x08 | 0x7f => drop(draft.pop()),
            0x15 => draft.clear(),
            0x17 => draft.truncate(draft.trim_end().trim_end_matches(|letter: char| !letter.is_whitespace()).len()),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, parameters: &Params, _: &[u8], _: bool, action: u8) {
        if let (Some([mark @ (200 | 201)]), b'~') = (parameters.iter().next(), action) {
            self.is_pasting = *mark == 200;
        }
    }

    fn esc_dispatch(&mut self, _: &[u8], _: bool, byte: u8) {
        self.is_in_a_key = byte == b'O';
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_edit_the_line_and_a_paste_stays_one_message() {
        let (mut typed, mut parser) = (Typed::default(), <Parser>::default());
        let keys = "junk\x15usé\x7fe ten\x1b[D\x1bOA per\x17percent\n\x1b[200~see\n/pr\n\x1b[201~\n\nnext\\\nline";
        keys.bytes().for_each(|byte| parser.advance(&mut typed, byte));
        assert_eq!(typed.input.queued, ["use ten percent", "see\n/pr"]);
        assert_eq!(typed.input.draft, "next\nline");
    }
}
