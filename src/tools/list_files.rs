use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use globset::GlobBuilder;
use ignore::WalkBuilder;
use regex::Captures;

use super::{Answer, Arguments, Kind, Reading, Run, Tool};
use crate::gate::{Stop, Target, WorkingCopy};
use crate::git::TreeListing;
use crate::types::text::{count, pattern};

const LISTING_BYTES: usize = 6000;

pub(super) const TOOL: Tool = Tool {
    name: "list_files",
    description: include_str!("../prompts/tools/list_files.md"),
    parameters: &[Kind::Text.optional("path"), Kind::Text.optional("glob")],
    run: Run::Reads(run),
};

fn run(reading: &Reading<'_, '_>, arguments: &Arguments<'_>) -> Result<Answer, Stop> {
    let listing = reading.copy.checkout.worktree.files()?;
    let path = arguments.text("path");
    let mut files = files_under(reading.copy, &listing, path, &reading.copy.locate(path)?)?;
    let glob = arguments.text("glob");
    if !glob.is_empty() {
        keep_matching(&mut files, glob)?;
    }
    Ok(Answer::from(if files.is_empty() { "No file matches.".into() } else { overview(&files, LISTING_BYTES) }))
}

/// The checkout or the scratch folder, whichever holds `target`, and how the model's names for its files start.
pub(super) fn root_of<'a>(copy: &'a WorkingCopy, target: &Target) -> (&'a Path, &'static str) {
    if target.is_scratch {
        (copy.checkout.scratch.as_path(), "$TMPDIR/")
    } else {
        (copy.checkout.worktree.dir.as_path(), "")
    }
}

/// The files at or below `path`, which may also be a glob, and leads to `target`. Untracked ones count only in a
/// dependency or scratch folder.
pub(super) fn files_under<'a>(
    copy: &WorkingCopy,
    listing: &'a TreeListing,
    path: &str,
    target: &Target,
) -> Result<Vec<Cow<'a, str>>, Stop> {
    let under = |path| listing.find(path).into_iter().chain(listing.under(path)).map(|file| file.path.into()).collect();
    let mut files: Vec<_>;
    if target.file.exists() && (target.is_scratch || copy.is_dependency(&target.name)) {
        let (root, start) = root_of(copy, target);
        let found = WalkBuilder::new(&target.file).standard_filters(false).sort_by_file_name(Ord::cmp).build();
        let plain = found.flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        files = plain
            .filter_map(|entry| Some(format!("{start}{}", entry.path().strip_prefix(root).ok()?.to_str()?).into()))
            .collect();
    } else if target.file.exists() {
        files = under(&target.name);
    } else if path.contains(['*', '?', '{', '[']) {
        files = under("");
        keep_matching(&mut files, &target.name)?;
    } else {
        return Err(Stop::Refused(format!("There is no file or folder {path}.")));
    }
    Ok(files)
}

/// A glob matches at any depth.
fn keep_matching(files: &mut Vec<Cow<'_, str>>, glob: &str) -> Result<(), Stop> {
    let glob = with_names_escaped(glob.trim_start_matches("./"), files);
    let built = GlobBuilder::new(&format!("**/{glob}")).literal_separator(true).build();
    let matcher = built.map_err(|error| Stop::Refused(format!("Bad glob: {}", error.kind())))?.compile_matcher();
    files.retain(|file| matcher.is_match(&**file));
    Ok(())
}

/// Brackets that stand in some file's path, as in `app/[region]/` or `{{name}}/`, mean themselves.
fn with_names_escaped(glob: &str, files: &[Cow<'_, str>]) -> String {
    let escaped = |found: &Captures<'_>| {
        let is_a_name = files.iter().any(|file| file.contains(&found[0]));
        if is_a_name { globset::escape(&found[0]) } else { found[0].to_owned() }
    };
    pattern!(r"\[+[^\[\]/]*\]+|\{+[^{}/]*\}+").replace_all(glob, escaped).into_owned()
}

/// `files` within about `context_budget` bytes: as deep as fits, with deeper folders summed up.
pub(crate) fn overview(files: &[impl AsRef<str>], context_budget: usize) -> String {
    let size = |lines: &[String]| lines.iter().map(|line| line.len() + 1).sum::<usize>();
    let mut lines = to_depth(files, 0);
    for depth in 1.. {
        let deeper = to_depth(files, depth);
        if deeper == lines || (size(&deeper) > context_budget && lines.len() > 1) {
            break;
        }
        lines = deeper;
    }
    let mut used = 0;
    let fitting = lines.iter().take_while(|line| {
        used += line.len() + 1;
        used <= context_budget
    });
    let fitting = fitting.count();
    if fitting < lines.len() {
        let note = format!("[{} more not shown; narrow the path or the glob]", lines.len() - fitting);
        lines.splice(fitting.., [note]);
    }
    lines.join("\n")
}

/// Folders come first, so that a cut keeps them.
fn to_depth(files: &[impl AsRef<str>], depth: usize) -> Vec<String> {
    let mut folders = BTreeMap::<&str, usize>::new();
    let mut plain = Vec::new();
    let mut rest = files;
    while let Some(file) = rest.first().map(AsRef::as_ref) {
        let mut taken = 1;
        match file.match_indices('/').nth(depth) {
            Some((slash, _)) => {
                // The files of a folder come together.
                taken = rest.partition_point(|other| other.as_ref().starts_with(&file[..=slash])).max(1);
                *folders.entry(&file[..slash]).or_default() += taken;
            }
            None => plain.push(file.to_owned()),
        }
        rest = &rest[taken..];
    }
    folders.into_iter().map(|(folder, files)| format!("{folder}/ ({})", count(files, "file"))).chain(plain).collect()
}
