//! In GitHub Actions a line of the log can be a command to the runner, and ours quotes models and strangers' branches.

use std::borrow::Cow;
use std::io::{self, Write};

use crate::action::Annotation;
use crate::types::secrets::redact;
use crate::types::text::{clip, pattern, printable};

fn is_in_actions() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| !value.is_empty())
}

/// While it lives, the runner obeys nothing on standard error.
pub(super) struct CommandsOff(String);

impl CommandsOff {
    pub fn in_actions() -> Option<Self> {
        if !is_in_actions() {
            return None;
        }
        let token = format!("{:032x}", fastrand::u128(..));
        let _ = writeln!(io::stderr(), "::stop-commands::{token}");
        Some(Self(token))
    }

    /// Lets the runner obey these alone.
    pub fn annotate(quiet: &mut Option<Self>, annotations: &[Annotation]) {
        if annotations.is_empty() || quiet.take().is_none() {
            return;
        }
        for annotation in annotations {
            let _ = writeln!(io::stderr(), "{}", as_command(annotation));
        }
        *quiet = Self::in_actions();
    }
}

fn as_command(Annotation { level, title, message, lines }: &Annotation) -> String {
    let text = |text: &str| printable(&redact(text)).replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |value: &str| text(value).replace(':', "%3A").replace(',', "%2C");
    let place = lines
        .as_ref()
        .map(|lines| format!("file={},line={},endLine={},", property(&lines.path), lines.start_line, lines.end_line));
    format!("::{level} {}title={}::{}", place.unwrap_or_default(), property(title), text(&clip(message, 2000)))
}

impl Drop for CommandsOff {
    fn drop(&mut self) {
        let _ = writeln!(io::stderr(), "\n::{}::", self.0);
    }
}

/// For standard output, which the runner may read before [`CommandsOff`] begins or after it ends.
pub(super) fn without_commands(text: &str) -> Cow<'_, str> {
    if !is_in_actions() {
        return text.into();
    }
    pattern!(r"(?m)^(\s*):(:.*::)").replace_all(text, "$1: $2").replace("##[", "## [").into()
}

/// The same for one line of JSON, whose meaning stays.
pub(super) fn json_without_commands(line: String) -> String {
    if is_in_actions() { line.replace("##[", r"#\u0023[") } else { line }
}
