//! Bounds on a parser's time and stack, so that no text can hang or crash the program.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

pub(super) const MAX_BYTES: usize = 2 << 20;
pub(super) const MAX_TIME: Duration = Duration::from_secs(20);
const BASE_STACK: usize = 8 << 20;
/// Address space. Memory is taken only as deep as the parser really goes.
const MAX_STACK: usize = 2 << 30;

/// The result of `work`, or `None` if it panics or is late. Late work is left to finish unheard.
pub(super) fn in_time<T: Send + 'static>(work: impl FnOnce() -> Option<T> + Send + 'static) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().stack_size(BASE_STACK).spawn(move || sender.send(work()).is_ok()).ok()?;
    receiver.recv_timeout(MAX_TIME).ok()?
}

/// Runs `parse` on a stack with room for `levels` of recursion, or returns `None` if that is too much to ask.
pub(super) fn with_stack<T: Send>(levels: usize, level_bytes: usize, parse: impl FnOnce() -> T + Send) -> Option<T> {
    let size = levels.checked_mul(level_bytes).filter(|size| *size <= MAX_STACK)? + BASE_STACK;
    thread::scope(|scope| thread::Builder::new().stack_size(size).spawn_scoped(scope, parse).ok()?.join().ok())
}

/// The number of words and signs. A parser takes at least one for each level, so none can nest deeper than this.
/// Counting brackets would not do: `-`, `x =>` and `else if` nest too, and a string can hide a closing bracket.
pub(super) fn most_levels(text: &str) -> usize {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).count();
    words + text.bytes().filter(u8::is_ascii_punctuation).count()
}
