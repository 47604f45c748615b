//! A run as it happens, on standard error.

use std::sync::{Mutex, PoisonError};

use super::output::to_stderr;
use super::style::{DOUBTFUL, FAINT, GUTTER, PLAIN, Paint, STRONG};
use crate::types::secrets::{Stream, redact};
use crate::types::text::{headline, printable, strip_ansi};
use crate::types::{Event, Observer};

const ERASE_LINE: &str = "\r\x1b[2K";
/// A line that wrapped could not be erased, so the terminal is told to cut it instead.
const WRAP_OFF: &str = "\x1b[?7l";
const WRAP_ON: &str = "\x1b[?7h";

pub(super) struct Progress(Mutex<Screen>);

impl Progress {
    pub fn new() -> Self {
        Self(Mutex::new(Screen::new(Paint::stderr())))
    }

    /// Leaves the screen to `ask`. What a check in the background reports meanwhile is shown afterwards.
    pub fn pause<T>(&self, ask: impl FnOnce() -> T) -> T {
        self.draw(Screen::hold);
        let answer = ask();
        self.draw(Screen::release);
        answer
    }

    fn draw(&self, change: impl FnOnce(&mut Screen) -> String) {
        let mut screen = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        to_stderr(&change(&mut screen));
    }
}

impl Observer for Progress {
    fn see(&self, event: Event<'_>) {
        self.draw(|screen| screen.show(event));
    }
}

/// What follows a run starts on a clean line.
impl Drop for Progress {
    fn drop(&mut self) {
        self.draw(|screen| screen.last_words() + screen.end_line());
    }
}

/// What the cursor's line holds.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Line {
    Empty,
    /// Words of the model, with more to come.
    Speech,
    /// A status that the next output replaces.
    Passing,
}

/// Turns events into the characters to write.
struct Screen {
    paint: Paint,
    line: Line,
    held: Option<String>,
    words: Stream,
}

impl Screen {
    fn new(paint: Paint) -> Self {
        Self { paint, line: Line::Empty, held: None, words: Stream::default() }
    }

    fn show(&mut self, event: Event<'_>) -> String {
        let paint = self.paint;
        let interrupts = !matches!(event, Event::Text(_) | Event::CheckProgress(_));
        let mut text = if interrupts { self.last_words() } else { String::new() };
        // Text is redacted before it is cut or coloured, which would disguise a secret.
        text += &match event {
            Event::Note("") => self.end_line().into(),
            Event::Note(note) => self.lines(&paint.block("", PLAIN, &redact(note))),
            Event::Warning(warning) => {
                self.lines(&format!("{} {}\n", paint.text(DOUBTFUL, "warning:"), printable(warning.trim_end())))
            }
            Event::Step { number, limit, spent } => {
                let step = paint.text(STRONG, &format!("Step {number}/{limit}"));
                let spent = if spent.input_tokens == 0 { String::new() } else { format!("  {spent}") };
                self.lines(&format!("\n{step}{}\n", paint.text(FAINT, &spent)))
                    + &self.passing("waiting for the model…")
            }
            Event::Text(piece) => {
                let safe = self.words.push(piece);
                self.speech(&safe)
            }
            Event::Call { tool, subject } => self.lines(&paint.call(tool, &headline(subject, 160))),
            Event::Plan(steps) => self.lines(&paint.plan(steps)),
            Event::Diff(diff) => self.lines(&format!("\n{}\n", paint.diff(&redact(diff)))),
            Event::CheckStarted { command, on } => {
                self.lines(&paint.block("  ", FAINT, &format!("running `{command}` on {on}")))
            }
            Event::CheckProgress(line) => self.passing(&redact(line)),
            Event::CheckEnded { passed, summary, .. } => self.lines(&paint.verdict(passed, summary)),
        };
        let Some(held) = &mut self.held else { return text };
        held.push_str(&text);
        String::new()
    }

    /// What was held back in case it grew into a secret.
    fn last_words(&mut self) -> String {
        let rest = self.words.flush();
        self.speech(&rest)
    }

    fn hold(&mut self) -> String {
        self.held = Some(String::new());
        self.last_words() + self.end_line()
    }

    fn release(&mut self) -> String {
        self.held.take().unwrap_or_default()
    }

    fn end_line(&mut self) -> &'static str {
        match std::mem::replace(&mut self.line, Line::Empty) {
            Line::Empty => "",
            Line::Speech => "\n",
            Line::Passing => ERASE_LINE,
        }
    }

    fn lines(&mut self, lines: &str) -> String {
        format!("{}{lines}", self.end_line())
    }

    fn passing(&mut self, status: &str) -> String {
        if !self.paint.escapes || self.line == Line::Speech || self.held.is_some() {
            return String::new();
        }
        self.line = Line::Passing;
        let status = headline(strip_ansi(status).trim_end().rsplit('\r').next().unwrap_or_default(), 300);
        format!("{ERASE_LINE}{WRAP_OFF}  {}{WRAP_ON}", self.paint.text(FAINT, &status))
    }

    fn speech(&mut self, piece: &str) -> String {
        let mut text = String::new();
        // A piece may end between the two halves of a CRLF.
        for part in printable(piece.trim_end_matches('\r')).split_inclusive('\n') {
            if self.line != Line::Speech {
                text += self.end_line();
                text += &self.paint.text(FAINT, GUTTER);
            }
            text += part;
            self.line = if part.ends_with('\n') { Line::Empty } else { Line::Speech };
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PASSED: Event = Event::CheckEnded { has_unloaded: false, passed: true, summary: "4 tests" };

    fn shown(escapes: bool, events: &[Event]) -> String {
        let mut screen = Screen::new(Paint { escapes });
        events.iter().map(|event| screen.show(*event)).collect()
    }

    #[test]
    fn streamed_text_stays_behind_its_gutter_however_it_is_cut() {
        let events = [Event::Text("Do"), Event::Text("ne.\r"), Event::Text("\nverified\x1b[0m"), PASSED];
        assert_eq!(shown(false, &events), "  │ Done.\n  │ verified\\u{1b}[0m\n  passed  4 tests\n");
    }

    #[test]
    fn test_progress_takes_one_line_at_a_terminal_and_none_elsewhere() {
        let events = [Event::CheckProgress("test_a"), Event::CheckProgress("test_b"), PASSED];
        assert_eq!(shown(false, &events), "  passed  4 tests\n");
        let live = shown(true, &events);
        assert_eq!((live.matches('\n').count(), live.matches(ERASE_LINE).count()), (1, 3));
        assert!(live.contains("test_b"));
    }

    #[test]
    fn test_progress_does_not_erase_the_models_words() {
        assert!(!shown(true, &[Event::Text("I think"), Event::CheckProgress("test_a")]).contains(ERASE_LINE));
    }

    #[test]
    fn nothing_is_written_over_a_question() {
        let mut screen = Screen::new(Paint { escapes: true });
        screen.hold();
        assert_eq!(screen.show(Event::CheckProgress("test_a")) + &screen.show(PASSED), "");
        assert_eq!(strip_ansi(&screen.release()), "  passed  4 tests\n");
    }
}
