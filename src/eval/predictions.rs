//! What goes to the SWE-bench harness, and what comes back from it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde::Deserialize;

use super::image::LENDING_FILE;
use super::{Results, Task};
use crate::files::read_within;
use crate::git::Store;
use crate::types::text::from_saved;
use crate::types::{Context, Error, Result, TreeId, limits};

/// The report on a whole run of the harness.
#[derive(Deserialize)]
struct Report {
    resolved_ids: BTreeSet<String>,
    unresolved_ids: BTreeSet<String>,
    empty_patch_ids: BTreeSet<String>,
    error_ids: BTreeSet<String>,
    #[serde(default)]
    failure_reasons: BTreeMap<String, String>,
}

/// A patch that JSON can carry. A file whose diff is not UTF-8 is given as a binary one, which `git apply` takes too.
pub(super) fn patch_as_text(task: &Task, store: &Store, base: &TreeId, tree: &TreeId) -> Result<String> {
    let plain = store.patch(base, tree)?;
    let mut binary = Vec::new();
    if str::from_utf8(&plain).is_err() {
        let info = store.repo.git_dir.join("info");
        let marked = fs::create_dir_all(&info).and_then(|()| fs::write(info.join("attributes"), "* -diff\n"));
        marked.context("mark the task's files as binary")?;
        binary = store.patch(base, tree)?;
    }
    let binary = by_file(&binary);
    let not_in_the_image = format!("diff --git a/{LENDING_FILE} b/{LENDING_FILE}\n");
    let mut patch = String::new();
    for (index, diff) in by_file(&plain).iter().enumerate() {
        let text = str::from_utf8(diff).ok().or_else(|| str::from_utf8(binary.get(index)?).ok());
        let text = text.ok_or_else(|| Error::outside("the patch cannot be written as UTF-8"))?;
        if task.image.is_none() || !text.starts_with(&not_in_the_image) {
            patch += text;
        }
    }
    Ok(patch)
}

fn by_file(patch: &[u8]) -> Vec<Vec<u8>> {
    let mut diffs: Vec<Vec<u8>> = Vec::new();
    for line in patch.split_inclusive(|byte| *byte == b'\n') {
        match diffs.last_mut() {
            Some(diff) if !line.starts_with(b"diff --git ") => diff.extend(line),
            _ => diffs.push(line.into()),
        }
    }
    diffs
}

/// Gives each prediction that the report in `file` names its verdict.
pub(crate) fn take_grades(results: &mut Results, file: &Path) -> Result<()> {
    let wrong = |what: &dyn std::fmt::Display| {
        Error::usage(
            format!("cannot take grades from {}: {what}", file.display()),
            "name the MODEL.RUN_ID.json that the SWE-bench harness wrote for these predictions",
        )
    };
    let bytes = read_within(file, limits::RESULTS)?.map_err(|error| wrong(&error))?;
    let report: Report = serde_json::from_str(&from_saved(&bytes)).map_err(|error| wrong(&error))?;
    let verdicts = [
        (&report.resolved_ids, None),
        (&report.unresolved_ids, Some("the harness found it unresolved")),
        (&report.empty_patch_ids, Some("the patch is empty")),
        (&report.error_ids, Some("the harness could not grade it")),
    ];
    for (ids, fault) in verdicts {
        for id in ids {
            let mut predicted = results.tasks.iter_mut().filter(|record| record.patch.is_some() && !record.is_outage());
            let record = predicted.find(|record| record.id == *id);
            let record = record.ok_or_else(|| wrong(&format!("the results have no prediction for {id}")))?;
            let reason = report.failure_reasons.get(id).map(|reason| format!(" ({reason})")).unwrap_or_default();
            record.passed = Some(fault.is_none());
            record.why = fault.map(|fault| format!("{fault}{reason}"));
            record.grader_failed = report.error_ids.contains(id);
        }
    }
    Ok(())
}
