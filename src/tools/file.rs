//! What the tools that read and write one file share.

use std::borrow::Cow;

use crate::edit::{self, Edited, Notebook, decode};
use crate::gate::{Gate, Stop, Target, WorkingCopy};
use crate::types::limits::FILE;
use crate::types::text::list;

/// `None` if there is no such file.
pub(super) fn read_if_any(target: &Target) -> Result<Option<Vec<u8>>, Stop> {
    let refuse = |why: String| Stop::Refused(format!("{} {why}", target.name));
    match target.file.metadata() {
        Err(_) => Ok(None),
        Ok(found) if found.is_dir() => Err(refuse("is a folder. Use list_files.".into())),
        Ok(found) if !found.is_file() => Err(refuse("is not a regular file.".into())),
        Ok(found) if found.len() > FILE.bytes => {
            Err(refuse(format!("is larger than {} MiB. Use search_code or run_command.", FILE.bytes >> 20)))
        }
        Ok(_) => std::fs::read(&target.file).map(Some).map_err(|error| refuse(format!("cannot be read: {error}"))),
    }
}

pub(super) fn read(copy: &WorkingCopy, target: &Target) -> Result<Vec<u8>, Stop> {
    if let Some(bytes) = read_if_any(target)? {
        return Ok(bytes);
    }
    let file_name = |path: &str| path.rsplit('/').next().unwrap_or_default().to_lowercase();
    let wanted = file_name(&target.name);
    let files = copy.checkout.worktree.files()?;
    let is_alike = |path: &&String| strsim::normalized_levenshtein(&file_name(path), &wanted) > 0.8;
    let alike: Vec<_> = files.paths.iter().filter(is_alike).collect();
    let advice = if alike.is_empty() { "Use list_files.".into() } else { format!("Similar: {}", list(&alike, 5)) };
    Err(Stop::Refused(format!("There is no file {}. {advice}", target.name)))
}

/// What the tools show of a file: a notebook's cells, and all of any other.
pub(super) fn as_shown<'a>(path: &str, bytes: &'a [u8]) -> Cow<'a, [u8]> {
    Notebook::open(path, bytes).map_or(bytes.into(), |notebook| notebook.text().into_bytes().into())
}

/// The file after `edit` of what is shown of it.
pub(super) fn edit_as_shown(
    path: &str,
    bytes: &[u8],
    edit: impl FnOnce(&[u8]) -> Result<Edited, Stop>,
) -> Result<Edited, Stop> {
    let Some(notebook) = Notebook::open(path, bytes) else { return edit(bytes) };
    with_edited_cells(&notebook, edit(notebook.text().as_bytes())?)
}

fn with_edited_cells(notebook: &Notebook<'_>, Edited { bytes, note }: Edited) -> Result<Edited, Stop> {
    Ok(Edited { bytes: notebook.with_text(&String::from_utf8_lossy(&bytes))?, note })
}

/// A notebook may also be quoted as its JSON has it, which is how a command shows it, and the way to its metadata.
pub(super) fn replace(path: &str, bytes: &[u8], old: &str, new: &str, all: bool) -> Result<Edited, Stop> {
    let Some(notebook) = Notebook::open(path, bytes) else { return Ok(edit::replace(bytes, old, new, all)?) };
    let shown = notebook.text();
    if String::from_utf8_lossy(bytes).contains(old) && !shown.contains(old) {
        return Ok(edit::replace(bytes, old, new, all)?);
    }
    // Outputs cannot be edited, so a match in them is none.
    let sources = notebook.text_without_outputs();
    if sources.contains(old)
        && let Ok(edited) = edit::replace(sources.as_bytes(), old, new, all)
    {
        return with_edited_cells(&notebook, edited);
    }
    with_edited_cells(&notebook, edit::replace(shown.as_bytes(), old, new, all)?)
}

/// Puts an edit through the gate, and says what became of it.
pub(super) fn save(
    gate: &mut Gate<'_>,
    copy: &mut WorkingCopy,
    target: &Target,
    before: Option<&[u8]>,
    edited: Edited,
) -> Result<String, Stop> {
    let admitted = gate.write(copy, target, before, &edited.bytes)?;
    if !admitted.amendment.is_empty() {
        return Ok(admitted.amendment.trim_start().into());
    }
    let done = match before {
        Some(before) => {
            let [before, after] = [before, &edited.bytes].map(|bytes| as_shown(&target.name, bytes));
            format!("Edited {}{}.", target.name, whereabouts(&before, &after).unwrap_or_default())
        }
        None => format!("Created {}.", target.name),
    };
    Ok([done].into_iter().chain(edited.note).chain(admitted.notes).collect::<Vec<_>>().join("\n"))
}

/// Where an edit landed and how it moved the lines below, which spares the model another read.
fn whereabouts(before: &[u8], after: &[u8]) -> Option<String> {
    let before = decode(before)?;
    let after = decode(after)?;
    let line = before.lines().zip(after.lines()).take_while(|(old, new)| old == new).count() + 1;
    Some(match after.lines().count().checked_signed_diff(before.lines().count())? {
        0 => format!(" at line {line}"),
        shift => format!(" at line {line}; later lines moved by {shift:+}"),
    })
}
