use std::collections::BTreeMap;
use std::path::Path;

use globset::GlobBuilder;
use ignore::WalkBuilder;
use regex::Captures;

use super::{Answer, Arguments, Kind, Reading, Run, Tool};
use crate::gate::{Stop, WorkingCopy};
use crate::types::text::{count, pattern};

const LISTING_BYTES: usize = 6000;

pub(super) const TOOL: Tool = Tool {
    name: "list_files",
    description: include_str!("../prompts/tools/list_files.md"),
    parameters: &[Kind::Text.optional("path"), Kind::Text.optional("glob")],
    run: Run::Reads(run),
};

fn run(reading: &Reading<'_, '_>, arguments: &Arguments<'_>) -> Result<Answer, Stop> {
    let mut files = files_under(reading.copy, arguments.text("path"))?;
    let glob = arguments.text("glob");
    if !glob.is_empty() {
        keep_matching(&mut files, glob)?;
    }
    Ok(Answer::from(if files.is_empty() { "No file matches.".into() } else { overview(&files, LISTING_BYTES) }))
}

/// The files at or below `path`, which may also be a glob. Untracked ones count only in a dependency or scratch folder.
pub(super) fn files_under(copy: &WorkingCopy, path: &str) -> Result<Vec<String>, Stop> {
    let target = copy.locate(path)?;
    let mut files = copy.checkout.worktree.files()?;
    if target.file.exists() && (target.is_scratch || copy.is_dependency(&target.name)) {
        let (root, start) =
            if target.is_scratch { (&copy.checkout.scratch, "$TMPDIR/") } else { (&copy.checkout.worktree.dir, "") };
        let found = WalkBuilder::new(&target.file).standard_filters(false).sort_by_file_name(Ord::cmp).build();
        let plain = found.flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        files = plain
            .filter_map(|entry| Some(format!("{start}{}", entry.path().strip_prefix(root).ok()?.to_str()?)))
            .collect();
    } else if target.file.exists() {
        files.retain(|file| Path::new(file).starts_with(&target.name));
    } else if path.contains(['*', '?', '{', '[']) {
        keep_matching(&mut files, &target.name)?;
    } else {
        return Err(Stop::Refused(format!("There is no file or folder {path}.")));
    }
    Ok(files)
}

/// A glob matches at any depth.
fn keep_matching(files: &mut Vec<String>, glob: &str) -> Result<(), Stop> {
    let glob = with_names_escaped(glob.trim_start_matches("./"), files);
    let built = GlobBuilder::new(&format!("**/{glob}")).literal_separator(true).build();
    let matcher = built.map_err(|error| Stop::Refused(format!("Bad glob: {}", error.kind())))?.compile_matcher();
    files.retain(|file| matcher.is_match(file));
    Ok(())
}

/// Brackets that stand in some file's path, as in `app/[region]/` or `{{name}}/`, mean themselves.
fn with_names_escaped(glob: &str, files: &[String]) -> String {
    let escaped = |found: &Captures<'_>| {
        let is_a_name = files.iter().any(|file| file.contains(&found[0]));
        if is_a_name { globset::escape(&found[0]) } else { found[0].to_owned() }
    };
    pattern(r"\[+[^\[\]/]*\]+|\{+[^{}/]*\}+").replace_all(glob, escaped).into_owned()
}

/// `files` within about `context_budget` bytes: as deep as fits, with deeper folders summed up.
pub(crate) fn overview(files: &[String], context_budget: usize) -> String {
    let deepest = files.iter().map(|file| file.matches('/').count()).max().unwrap_or(0);
    let size = |lines: &[String]| lines.iter().map(|line| line.len() + 1).sum::<usize>();
    let mut lines = to_depth(files, 0);
    for depth in 1..=deepest {
        let deeper = to_depth(files, depth);
        if size(&deeper) > context_budget && lines.len() > 1 {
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
fn to_depth(files: &[String], depth: usize) -> Vec<String> {
    let mut folders = BTreeMap::<&str, usize>::new();
    let mut plain = Vec::new();
    for file in files {
        match file.match_indices('/').nth(depth) {
            Some((slash, _)) => *folders.entry(&file[..slash]).or_default() += 1,
            None => plain.push(file.clone()),
        }
    }
    folders.into_iter().map(|(folder, files)| format!("{folder}/ ({})", count(files, "file"))).chain(plain).collect()
}
