//! Pieces of markup. Every function here takes plain text, and escapes it.

use std::time::Duration;

use crate::types::secrets::redact;
use crate::types::text::{clip, count, printable, strip_ansi};
use crate::types::{Image, Usage};

const MOST_DIFF_BYTES: usize = 100_000;
/// A longer text starts folded.
const MOST_OPEN_LINES: usize = 12;

pub(super) fn escape(text: &str) -> String {
    let text = printable(&strip_ansi(text));
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// An element around `text`, or nothing if there is none.
pub(super) fn tag(name: &'static str, class: &'static str, text: &str) -> String {
    if text.trim().is_empty() {
        return String::new();
    }
    format!("<{name} class=\"{class}\">{}</{name}>", escape(text.trim_end()))
}

pub(super) fn prose(text: &str) -> String {
    tag("p", "prose", text.trim())
}

/// Text in fixed width, under a label.
pub(super) fn listing(label: &str, text: &str) -> String {
    let lines = text.trim_end().lines().count();
    if lines == 0 {
        return String::new();
    }
    let open = if lines <= MOST_OPEN_LINES { " open" } else { "" };
    let label = escape(label);
    let size = count(lines, "line");
    format!(
        "<details class=\"listing\"{open}><summary>{label} · {size}</summary>{}</details>",
        tag("pre", "text", text)
    )
}

/// Labels and values, without those whose value is empty.
pub(super) fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let given = facts.into_iter().filter(|(_, value)| !value.is_empty());
    let rows: String =
        given.map(|(label, value)| format!("<dt>{}</dt><dd>{}</dd>", escape(label), escape(&value))).collect();
    if rows.is_empty() { rows } else { format!("<dl>{rows}</dl>") }
}

pub(super) fn pictures(images: &[Image]) -> String {
    let picture = |Image { media_type, base64 }: &Image| {
        format!("<img alt=\"A picture for the model\" src=\"data:{};base64,{}\">", escape(media_type), escape(base64))
    };
    images.iter().map(picture).collect()
}

/// A patch comes from the trees and not from the journal, so nothing has redacted it yet.
pub(super) fn diff(patch: &str) -> String {
    let mut rows = String::new();
    let mut in_hunk = false;
    let mut in_binary = false;
    for line in clip(&redact(patch), MOST_DIFF_BYTES).lines() {
        let (class, shown) = if let Some(paths) = line.strip_prefix("diff --git ") {
            in_hunk = false;
            in_binary = false;
            ("file", paths.rsplit_once(" b/").map_or(paths, |(_, path)| path))
        } else if line.starts_with("@@") {
            in_hunk = true;
            ("hunk", line)
        } else if in_hunk {
            match line.chars().next() {
                Some('+') => ("added", line),
                Some('-') => ("removed", line),
                _ => ("same", line),
            }
        } else if in_binary || ["index ", "--- ", "+++ "].iter().any(|start| line.starts_with(start)) {
            continue;
        } else {
            in_binary = line == "GIT binary patch";
            ("hunk", if in_binary { "binary file" } else { line })
        };
        rows += &format!("<span class=\"{class}\">{}\n</span>", escape(shown));
    }
    format!("<pre class=\"diff\">{rows}</pre>")
}

pub(super) fn time(time: Duration) -> String {
    match time.as_secs() {
        0 => format!("{} ms", time.as_millis()),
        1..60 => format!("{:.1} s", time.as_secs_f64()),
        seconds @ 60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

/// `12,345`.
pub(super) fn number(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", self::number(number / 1000), number % 1000) }
}

/// Tokens and cost, as far as they are known.
pub(super) fn spending(usage: &Usage) -> String {
    if (usage.input_tokens, usage.output_tokens) == (0, 0) {
        return String::new();
    }
    let cost = usage.cost_usd.map(|cost| format!("${cost:.4} · ")).unwrap_or_default();
    format!("{} in · {} out · {cost}", number(usage.input_tokens), number(usage.output_tokens))
}
