//! Applies a unified diff as people and their editors leave it: whole and in its place, or not at all.

mod binary;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzzing;
mod mails;
mod outline;
mod spelling;

use super::Store;
use super::program::{Git, fields};
use crate::types::text::headline;
use crate::types::{Error, Mail, Result, TreeId};
use outline::Outline;

const MAKE_IT_AGAIN: &str = "make it with `git diff` against the commit that the run starts from";

pub(crate) struct Applied {
    pub tree: TreeId,
    /// Those that the diff came in.
    pub mails: Vec<Mail>,
}

impl Store {
    /// Applies a diff, or a series of mails one after another.
    pub fn apply(&self, tree: &TreeId, text: &[u8]) -> Result<Applied> {
        let mut applied = Applied { tree: tree.clone(), mails: Vec::new() };
        let Some(mails) = self.split_mails(text)? else {
            return Ok(Applied { tree: self.apply_one(tree, text)?, ..applied });
        };
        let mut cover_letter = None;
        for (index, (mail, diff)) in mails.into_iter().enumerate() {
            if !diff.trim_ascii().is_empty() {
                applied.tree = self.apply_one(&applied.tree, &diff)?;
                applied.mails.extend(cover_letter.take().and_then(|letter| mails::introduction(letter, &mail)));
                applied.mails.push(mail);
            } else if index == 0 {
                cover_letter = Some(mail);
            } else {
                let cause = format!("the mail \"{}\" holds no diff", headline(&mail.subject, 80));
                return Err(Error::usage(cause, "take it out of the series"));
            }
        }
        Ok(applied)
    }

    fn apply_one(&self, tree: &TreeId, text: &[u8]) -> Result<TreeId> {
        let spellings = spelling::spellings(text);
        let mut outlines = Vec::new();
        for diff in &spellings {
            binary::check_sizes(diff)?;
            outlines.push(Outline::of(diff)?);
        }
        let read = |path: &str| self.read(tree, path).ok().flatten();
        let result = self.derive(tree, |git| {
            let mut first_complaint = None;
            for (is_respelt, recounts) in [(false, false), (false, true), (true, false), (true, true)] {
                for outline in outlines.iter().filter(|outline| recounts || !outline.has_lines_past_counts) {
                    if recounts && outline.is_cut_short() {
                        return Err(Error::usage(
                            "the diff ends in the middle of a hunk",
                            "copy or make it again, or mend the counts in its last @@ line",
                        ));
                    }
                    for depth in spelling::prefix_depths(&String::from_utf8_lossy(outline.diff)) {
                        let diff = if is_respelt {
                            spelling::respelt(outline.diff, *depth, read)
                        } else {
                            outline.diff.into()
                        };
                        match attempt(git, diff, outline, *depth, recounts)? {
                            None => return Ok(()),
                            Some(complaint) => _ = first_complaint.get_or_insert(complaint),
                        }
                    }
                }
            }
            let why = first_complaint.unwrap_or_default().replace("error: ", "");
            Err(Error::usage(format!("the diff does not apply: {why}"), MAKE_IT_AGAIN))
        })?;
        self.require_same_files(&outlines, tree, &result)?;
        Ok(result)
    }

    /// Only a line's number places a hunk that has no context, so its file must be the one that was counted.
    fn require_same_files(&self, outlines: &[Outline<'_>], before: &TreeId, after: &TreeId) -> Result<()> {
        let mut counted = outlines.iter().flat_map(|outline| &outline.counted_blobs).peekable();
        if counted.peek().is_none() {
            return Ok(());
        }
        let old: Vec<_> = self.changes(before, after)?.into_iter().filter_map(|change| change.before).collect();
        if counted.all(|id| old.iter().any(|entry| entry.id.starts_with(id))) {
            return Ok(());
        }
        Err(Error::usage("the diff has no context, and was made from another version of a file", MAKE_IT_AGAIN))
    }
}

/// Gives git's complaint, unless the diff was applied.
fn attempt(
    git: &Git,
    mut diff: Vec<u8>,
    outline: &Outline<'_>,
    depth: usize,
    recounts: bool,
) -> Result<Option<String>> {
    let depth = format!("-p{depth}");
    let mut args = vec!["apply", "--cached", "--whitespace=nowarn", &depth];
    if outline.lacks_context {
        args.push("--unidiff-zero");
    }
    if recounts {
        args.push("--recount");
        diff = spelling::with_files_apart(&diff);
        // Git ends a hunk at the first line that it does not know, and passes over the rest.
        let counted = git.process(&[&args[..], &["--numstat", "-z"]].concat()).input(diff.clone()).run(&git.cancel)?;
        if counted.succeeded() && changed_lines(&counted.stdout) != outline.changed_lines {
            return Ok(Some("some lines that start with + or - lie outside any hunk, and would be dropped".into()));
        }
    }
    let tried = git.process(&args).input(diff).run(&git.cancel)?;
    Ok(if tried.succeeded() { None } else { Some(tried.complaint()) })
}

fn changed_lines(numstat: &[u8]) -> usize {
    let files = fields(numstat).map(String::from_utf8_lossy);
    files.map(|file| file.split('\t').take(2).filter_map(|count| count.parse::<usize>().ok()).sum::<usize>()).sum()
}
