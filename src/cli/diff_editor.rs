//! A diff in the user's own editor.

use std::time::Duration;

use crate::files::{temporary_folder, write_private};
use crate::process::Process;
use crate::types::{Cancel, Context, Error, Result};

const ALL_DAY: Duration = Duration::from_secs(24 * 3600);
const GUIDE: &str =
    "# Change or delete the + lines. To keep a - line, make its - a space. Delete a hunk to leave it out.\n";

/// Gives `diff` as it was saved.
pub(super) fn edit(diff: &str, cancel: &Cancel) -> Result<String> {
    // From the process's own environment, where no file of the repository has a say.
    let named = ["VISUAL", "EDITOR"].into_iter().find_map(|name| std::env::var(name).ok().filter(|it| !it.is_empty()));
    let editor = named.unwrap_or("vi".into());
    let folder = temporary_folder("agent-edit-")?;
    let file = folder.path().join("change.diff");
    write_private(&file, format!("{GUIDE}{diff}")).context("write the diff for the editor")?;
    let line = format!("exec {editor} \"$1\" </dev/tty >/dev/tty 2>&1");
    let process = Process::new("sh").args(["-c", &line, "sh"]).args([&file]).attended(true).timeout(ALL_DAY);
    let finished = process.run(cancel)?;
    if !finished.succeeded() {
        return Err(Error::usage(format!("{editor} ended with {}", finished.ending()), "EDITOR names another editor"));
    }
    let saved = std::fs::read_to_string(&file).context("read the edited diff")?;
    Ok(without_stray_end(saved.strip_prefix(GUIDE).unwrap_or(&saved), diff))
}

/// A blank line that was left at the end would count as a line of the file. Those of the original do.
fn without_stray_end(edited: &str, original: &str) -> String {
    let blank_at_the_end = |text: &str| text.lines().rev().take_while(|line| line.trim().is_empty()).count();
    let stray = blank_at_the_end(edited).saturating_sub(blank_at_the_end(original));
    edited.split_inclusive('\n').take(edited.lines().count() - stray).collect()
}
