//! Why a Rust test failed, from what it printed.

use crate::types::text::pattern;

/// The message in the `output` of one test.
pub(super) fn message(output: &str) -> Option<&str> {
    // A test may catch panics of its own before the one that ends it.
    let panic = pattern!(r"(?m)^ *thread '.*'(?: \(\d+\))? panicked at (?:.*:\d+:\d+:$)?").find_iter(output).last();
    let start = match panic {
        Some(panic) => panic.end(),
        None => pattern!(r"(?m)^ *(Error: |error(\[E\d+\])?: |note: test did not panic)").find(output)?.start(),
    };
    let end =
        pattern!(r"\n *(\n|-->|---- |test )").find(&output[start..]).map_or(output.len(), |end| start + end.start());
    Some(&output[start..end])
}

/// The same from the output of many tests, each of which runs in a thread of its own name.
pub(super) fn message_of_thread<'a>(output: &'a str, test: &str) -> Option<&'a str> {
    let own = &output[output.rfind(&format!("thread '{test}'"))?..];
    let next = own.match_indices("thread '").nth(1).map_or(own.len(), |(at, _)| at);
    message(&own[..next])
}
