//! How things look. All text that passes through here is made safe for a terminal.

use std::io::{self, IsTerminal};

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthChar;

use crate::types::text::{list, printable};
use crate::types::{PlanStep, Status};

pub(super) const PLAIN: Style = Style::new();
pub(super) const STRONG: Style = Style::new().bold();
pub(super) const FAINT: Style = Style::new().dimmed();
pub(super) const ACCENT: Style = AnsiColor::Cyan.on_default();
pub(super) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(super) const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const BAD: Style = AnsiColor::Red.on_default().bold();

const DIFF_BYTES: usize = 256 << 10;

/// Marks the model's words, so that they cannot pass for a diff or a verdict.
pub(super) const GUTTER: &str = "  │ ";

pub(super) fn of_status(status: Status) -> Style {
    match status {
        Status::Verified | Status::Planned => GOOD,
        Status::NeedsReview | Status::Waiting | Status::Blocked | Status::NoChange | Status::Interrupted => DOUBTFUL,
        Status::Failed | Status::Error => BAD,
    }
}

pub(super) fn takes_escapes(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

/// As much of the start of `text` as takes at most that many columns.
pub(super) fn fitting(text: &str, columns: usize) -> &str {
    let mut taken = 0;
    let beyond = text.char_indices().find(|(_, letter)| {
        taken += letter.width().unwrap_or(0);
        taken > columns
    });
    &text[..beyond.map_or(text.len(), |(at, _)| at)]
}

fn unseen(rest: &str) -> String {
    if rest.is_empty() {
        return String::new();
    }
    let mut files: Vec<_> =
        rest.lines().filter_map(|line| line.strip_prefix("--- a/").or(line.strip_prefix("+++ b/"))).collect();
    files.dedup();
    let more = if files.is_empty() { String::new() } else { format!(", with all of {}", list(&files, 20)) };
    let way = "While a diff waits, `agent runs show RUN --json` has it whole";
    format!("[{} more bytes of this diff are not shown{more}. {way}.]", rest.len())
}

/// Styles text for one stream.
#[derive(Debug, Clone, Copy)]
pub(super) struct Paint {
    /// Whether the stream takes escape codes.
    pub escapes: bool,
}

impl Paint {
    pub fn stdout() -> Self {
        Self::of(&io::stdout())
    }

    pub fn stderr() -> Self {
        Self::of(&io::stderr())
    }

    fn of(stream: &impl IsTerminal) -> Self {
        let declined = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        Self { escapes: takes_escapes(stream) && !declined }
    }

    pub fn text(self, style: Style, text: &str) -> String {
        if self.escapes { format!("{style}{}{style:#}", printable(text)) } else { printable(text) }
    }

    /// Each line of `text` behind `margin`.
    pub fn block(self, margin: &str, style: Style, text: &str) -> String {
        let line = |line| format!("{margin}{}", self.text(style, line)).trim_end().to_owned() + "\n";
        text.lines().map(line).collect()
    }

    /// A labelled line of a summary.
    pub fn field(self, label: &str, value: &str) -> String {
        let value = printable(value.trim_end()).replace('\n', &format!("\n{:14}", ""));
        format!("  {}{value}\n", self.text(FAINT, &format!("{label:<12}")))
    }

    /// Not indented, so that it can be copied from the screen. Of one that nobody could read, the start is shown.
    pub fn diff(self, whole: &str) -> String {
        let start = &whole[..whole.floor_char_boundary(DIFF_BYTES)];
        let end = if start.len() < whole.len() { start.rfind('\n').map_or(0, |at| at + 1) } else { whole.len() };
        let (diff, rest) = whole.split_at(end);
        let mut in_hunk = false;
        let painted = diff.lines().map(|line| {
            in_hunk = line.starts_with("@@") || (in_hunk && !line.starts_with("diff "));
            let style = match line.chars().next() {
                _ if !in_hunk => STRONG,
                Some('@') => ACCENT,
                Some('+') => AnsiColor::Green.on_default(),
                Some('-') => AnsiColor::Red.on_default(),
                _ => PLAIN,
            };
            self.text(style, line) + "\n"
        });
        painted.collect::<String>() + &self.block("", DOUBTFUL, &unseen(rest))
    }

    pub fn plan(self, steps: &[PlanStep]) -> String {
        let lines = steps.iter().map(|step| {
            let (mark, style) = if step.done { ("x", FAINT) } else { (" ", PLAIN) };
            let files = if step.files.is_empty() { String::new() } else { format!(" ({})", list(&step.files, 5)) };
            self.block("    ", style, &format!("[{mark}] {}{files}", step.text))
        });
        lines.collect()
    }

    pub fn call(self, tool: &str, subject: &str) -> String {
        let line =
            format!("  {} {}", self.text(ACCENT, &tool.replace('\n', " ")), printable(&subject.replace('\n', " ")));
        line.trim_end().to_owned() + "\n"
    }

    pub fn verdict(self, passed: bool, summary: &str) -> String {
        let word = if passed { self.text(GOOD, "passed") } else { self.text(BAD, "failed") };
        format!("  {word}  {}\n", printable(summary.trim_end()).replace('\n', "\n          "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_added_line_that_looks_like_a_header_is_still_green() {
        let painted =
            Paint { escapes: true }.diff("--- a/x\n+++ b/x\n@@ -0,0 +1 @@\n+++ y\ndiff --git a/z b/z\n+++ b/z\n");
        let green: Vec<_> = painted.lines().filter(|line| line.starts_with("\x1b[32m")).collect();
        assert_eq!(green, ["\x1b[32m+++ y\x1b[0m"]);
    }

    #[test]
    fn a_diff_cannot_hide_a_line_with_control_characters() {
        let painted = Paint { escapes: false }.diff("@@ -0,0 +1 @@\n+evil()\x1b[2K\r+fine()\n");
        assert_eq!(painted, "@@ -0,0 +1 @@\n+evil()\\u{1b}[2K\\r+fine()\n");
    }
}
