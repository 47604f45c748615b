//! Turns events into the text to print and, at a terminal, the rows of the footer.

use std::time::Instant;

use super::speech::Speech;
use super::style::{ACCENT, BAD, DOUBTFUL, FAINT, GOOD, PLAIN, Paint, STRONG, fitting};
use crate::types::Event;
use crate::types::secrets::{Stream, redact};
use crate::types::text::{count, headline, keep_last_lines, printable, shorten, strip_ansi};

const OUTPUT_LINES: usize = 5;
const OUTPUT_MARGIN: &str = "    ";
const LIVE_BYTES: usize = 4096;
const QUEUED_LINES: usize = 3;
const WORKING: &str = "working";
const SPINNER: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];

#[derive(Clone, Copy)]
pub(super) struct Size {
    pub columns: usize,
    pub rows: usize,
}

/// What a person types while a turn goes on.
#[derive(Clone, Default)]
pub(super) struct Input {
    pub draft: String,
    /// Whole lines that the chat has yet to take.
    pub queued: Vec<String>,
}

pub(super) struct Screen {
    paint: Paint,
    /// Whether it has a footer.
    is_live: bool,
    pub size: Size,
    held: Option<String>,
    speech: Speech,
    /// What is waited for, and since when.
    status: Option<(String, Instant)>,
    /// The end of what that has printed.
    output: Vec<u8>,
    /// With no footer: the last line of that which was printed, and in which second.
    last_sample: (String, u64),
    input: Option<Input>,
}

impl Screen {
    pub fn new(paint: Paint) -> Self {
        let size = Size { columns: 80, rows: 24 };
        Self {
            paint,
            is_live: paint.escapes,
            size,
            held: None,
            speech: Speech::new(paint, paint.escapes),
            status: None,
            output: Vec::new(),
            last_sample: Default::default(),
            input: None,
        }
    }

    pub fn is_live(&self) -> bool {
        self.is_live
    }

    pub fn go_live(&mut self) -> String {
        let rest = self.speech.end(self.size.columns);
        self.is_live = true;
        self.speech = Speech::new(self.paint, true);
        rest
    }

    /// A terminal with no footer gets the latest line of output, once a second at most.
    pub fn tick(&mut self) -> String {
        if self.is_live || self.held.is_some() {
            return String::new();
        }
        let Some((_, since)) = &self.status else { return String::new() };
        let second = since.elapsed().as_secs();
        match self.live_lines().pop() {
            Some(line) if second > self.last_sample.1 && line != self.last_sample.0 => {
                let text = self.paint.block(OUTPUT_MARGIN, FAINT, &shorten(&line, 200));
                self.last_sample = (line, second);
                self.speech.end(self.size.columns) + &text
            }
            _ => String::new(),
        }
    }

    fn live_lines(&self) -> Vec<String> {
        visible_lines(&Stream::default().push(&strip_ansi(&String::from_utf8_lossy(&self.output))))
    }

    pub fn show(&mut self, event: Event<'_>) -> String {
        let text = match event {
            Event::Text(piece) => {
                // No event marks the reply's end, after which the wait may be for the base's tests.
                if let Some((what, _)) = &mut self.status {
                    *what = WORKING.into();
                }
                self.speech.push(piece, self.size.columns)
            }
            _ => {
                self.status = None;
                // A turn is never silent, whatever it waits for.
                if self.input.is_some() && self.is_live {
                    self.wait_for(WORKING);
                }
                self.output.clear();
                self.speech.end(self.size.columns) + &self.lines(event)
            }
        };
        let Some(held) = &mut self.held else { return text };
        held.push_str(&text);
        String::new()
    }

    /// Text is redacted before it is cut or coloured, which would disguise a secret.
    fn lines(&mut self, event: Event<'_>) -> String {
        let paint = self.paint;
        match event {
            Event::Note(note) => paint.block("", PLAIN, &redact(note)),
            Event::Warning(warning) => {
                format!("{} {}\n", paint.text(DOUBTFUL, "warning:"), printable(warning.trim_end()))
            }
            // In a conversation, the steps would drown what is said.
            Event::Step { number, .. } if self.is_live() && self.input.is_some() => {
                self.wait_for(&format!("thinking, step {number}"));
                "\n".into()
            }
            Event::Step { number, limit, spent } => {
                self.wait_for("waiting for the model");
                let step = paint.text(STRONG, &format!("Step {number}/{limit}"));
                let spent = if spent.input_tokens == 0 { String::new() } else { format!("  {spent}") };
                format!("\n{step}{}\n", paint.text(FAINT, &spent))
            }
            Event::Call { tool, subject } => paint.call(tool, &headline(subject, 160)),
            Event::Plan(steps) => paint.plan(steps),
            Event::Heard(text) => format!("\n{}", paint.block("> ", STRONG, &redact(text))),
            Event::Diff(diff) => format!("\n{}\n", paint.diff(&redact(diff))),
            Event::CheckStarted { command, on } => {
                self.wait_for("running");
                paint.block("  ", FAINT, &format!("running `{command}` on {on}"))
            }
            Event::CheckEnded { passed, summary, .. } => paint.verdict(passed, summary),
            Event::Printed(output) => self.end_of(&redact(output)),
            Event::Exited { succeeded, ending } => {
                format!("{OUTPUT_MARGIN}{}\n", paint.text(if succeeded { GOOD } else { BAD }, ending))
            }
            Event::Text(_) | Event::Output(_) => String::new(),
        }
    }

    fn end_of(&self, output: &str) -> String {
        let lines = visible_lines(output);
        let (earlier, last) = lines.split_at(lines.len().saturating_sub(OUTPUT_LINES));
        let width = if self.is_live() { self.size.columns.saturating_sub(OUTPUT_MARGIN.len()) } else { 200 };
        let more =
            if earlier.is_empty() { None } else { Some(format!("… {}", count(earlier.len(), "earlier line"))) };
        let shown = more.into_iter().chain(last.iter().map(|line| shorten(line, width.max(20)).into_owned()));
        shown.map(|line| self.paint.block(OUTPUT_MARGIN, FAINT, &line)).collect()
    }

    fn wait_for(&mut self, what: &str) {
        self.status = Some((what.into(), Instant::now()));
        self.last_sample = Default::default();
    }

    pub fn take_output(&mut self, bytes: &[u8]) {
        if self.status.as_ref().is_none_or(|(what, _)| what == WORKING) {
            self.wait_for("running");
        }
        keep_last_lines(&mut self.output, bytes, LIVE_BYTES);
    }

    pub fn show_input(&mut self, input: Option<Input>) -> String {
        match (&self.input, &input) {
            (None, Some(_)) => self.wait_for(WORKING),
            (_, None) => self.status = None,
            _ => {}
        }
        // What a command had printed stays, though it was stopped.
        let is_cut_short = input.is_none() && self.is_live && self.held.is_none();
        let printed = if is_cut_short { self.end_of(&self.live_lines().join("\n")) } else { String::new() };
        if is_cut_short {
            self.output.clear();
        }
        self.input = input;
        printed
    }

    pub fn hold(&mut self) -> String {
        let text = self.show(Event::Note(""));
        self.held = Some(String::new());
        text
    }

    pub fn release(&mut self) -> String {
        self.held.take().unwrap_or_default()
    }

    pub fn footer(&self) -> Vec<String> {
        if !self.is_live() || self.held.is_some() {
            return Vec::new();
        }
        let row = |style, text: &str| self.paint.text(style, fitting(&printable(text), self.size.columns - 1));
        let mut rows = Vec::from_iter(self.speech.unfinished_row());
        let lines = self.live_lines();
        let last = &lines[lines.len().saturating_sub(OUTPUT_LINES)..];
        rows.extend(last.iter().map(|line| row(FAINT, &format!("{OUTPUT_MARGIN}{line}"))));
        if let Some((what, since)) = &self.status {
            let mark = SPINNER[since.elapsed().as_millis() as usize / 100 % SPINNER.len()];
            rows.push(row(ACCENT, &format!("  {mark} {what}, {} s", since.elapsed().as_secs())));
        }
        if let Some(Input { draft, queued }) = &self.input {
            rows.push(row(
                FAINT,
                if queued.is_empty() {
                    "  Type to steer it. Esc stops it."
                } else {
                    "  Esc stops it, and sends that now."
                },
            ));
            let waiting = queued.iter().rev().take(QUEUED_LINES).rev();
            rows.extend(
                waiting.map(|line| row(FAINT, &format!("> {}  (waits for its turn)", headline(&redact(line), 60)))),
            );
            let draft = printable(&redact(draft).replace(['\n', '\t'], " "));
            let reversed: String = draft.chars().rev().collect();
            let end: String = fitting(&reversed, self.size.columns.saturating_sub(3)).chars().rev().collect();
            rows.push(format!("> {end}"));
        }
        // What has scrolled away cannot be erased.
        rows.split_off(rows.len().saturating_sub(self.size.rows.saturating_sub(1).max(1)))
    }
}

/// Those that say something, each as a terminal would leave it.
fn visible_lines(output: &str) -> Vec<String> {
    let last_drawn = output.lines().filter_map(|line| line.rsplit('\r').find(|part| !part.trim().is_empty()));
    last_drawn.map(|line| line.trim_end().replace('\t', "    ")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PASSED: Event = Event::CheckEnded { has_unloaded: false, passed: true, summary: "4 tests" };

    fn footer(screen: &Screen) -> Vec<String> {
        screen.footer().iter().map(|row| strip_ansi(row).into_owned()).collect()
    }

    #[test]
    fn streamed_text_stays_behind_its_gutter_however_it_is_cut() {
        let events = [Event::Text("Do"), Event::Text("ne.\r"), Event::Text("\nverified\x1b[0m"), PASSED];
        for escapes in [false, true] {
            let mut screen = Screen::new(Paint { escapes });
            let shown: String = events.iter().map(|event| screen.show(*event)).collect();
            assert_eq!(strip_ansi(&shown), "  │ Done.\n  │ verified\\u{1b}[0m\n  passed  4 tests\n");
        }
    }

    #[test]
    fn at_a_terminal_long_lines_wrap_behind_the_gutter() {
        let mut screen = Screen::new(Paint { escapes: true });
        screen.size.columns = 25;
        let shown = screen.show(Event::Text("The rate is five percent of the subtotal, 割引 included"));
        assert_eq!(strip_ansi(&shown), "  │ The rate is five\n  │ percent of the\n  │ subtotal, 割引\n");
        assert_eq!(footer(&screen), ["  │ included"]);
    }

    #[test]
    fn markdown_is_shown_as_emphasis_except_in_code() {
        let mut screen = Screen::new(Paint { escapes: true });
        screen.size.columns = 25;
        let text = "# Plan\n- Raise **the** `rate` to ten percent\n```\n# a**b**c\n```\n";
        let rows = ["Plan", "- Raise the", "  rate to ten", "  percent", "```", "# a**b**c", "```"];
        assert_eq!(strip_ansi(&screen.show(Event::Text(text))), rows.map(|row| format!("  │ {row}\n")).concat());
    }

    #[test]
    fn the_end_of_a_running_commands_output_shows_only_at_a_terminal() {
        for escapes in [false, true] {
            let mut screen = Screen::new(Paint { escapes });
            screen.take_output(b"1\n2\n3\n4\n5\n\x1b[31m10%\r");
            screen.take_output(b"90%");
            let rows = footer(&screen);
            let expected: &[&str] = if escapes { &["    2", "    3", "    4", "    5", "    90%"] } else { &[] };
            assert_eq!(rows[..expected.len()], *expected);
            assert_eq!(rows.len(), if escapes { 6 } else { 0 });
            screen.show(PASSED);
            assert!(screen.footer().is_empty());
        }
    }

    #[test]
    fn nothing_is_written_over_a_question() {
        let mut screen = Screen::new(Paint { escapes: true });
        screen.hold();
        screen.take_output(b"test_a");
        assert!(screen.footer().is_empty());
        assert_eq!(screen.show(PASSED), "");
        assert_eq!(strip_ansi(&screen.release()), "  passed  4 tests\n");
    }
}
