//! The last rows of a terminal, which show what is going on now. Whatever is printed goes above them.

use std::io::{self, Write};
use std::sync::Mutex;

use crate::types::threads::lock;

/// A row that wrapped could not be erased, so the terminal is told to cut it instead.
const WRAP_OFF: &str = "\x1b[?7l";
const WRAP_ON: &str = "\x1b[?7h";

/// The cursor is at the end of the last.
static SHOWN: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Takes the footer away, and lets `print` have the screen.
pub(super) fn without<T>(print: impl FnOnce() -> T) -> T {
    let mut shown = lock(&SHOWN);
    write(&erasing(std::mem::take(&mut *shown).len()));
    print()
}

/// Prints `text`, and puts `rows` below it. It is one write, so nothing flickers.
pub(super) fn draw(text: &str, rows: Vec<String>) {
    let mut shown = lock(&SHOWN);
    if text.is_empty() && *shown == rows {
        return;
    }
    let footer = if rows.is_empty() { String::new() } else { format!("{WRAP_OFF}{}{WRAP_ON}", rows.join("\n")) };
    write(&format!("{}{text}{footer}", erasing(shown.len())));
    *shown = rows;
}

fn erasing(rows: usize) -> String {
    match rows {
        0 => String::new(),
        1 => "\r\x1b[J".into(),
        _ => format!("\r\x1b[{}A\x1b[J", rows - 1),
    }
}

/// Progress that cannot be shown is no reason to stop a run.
fn write(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
