//! A task whose files and environment come from a container image, as SWE-bench builds them.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::task::Source;
use super::{Stage, Task};
use crate::files::temporary_folder;
use crate::git::remove;
use crate::process::Shell;
use crate::proof::{detect_tests_in, why_tests_cannot_decide};
use crate::sandbox::{Access, Backend, Policy, Sandbox, find_engine};
use crate::task::{Project, Session};
use crate::types::{Cancel, Context, Error, Event, Options, PreparedImage, Result};

/// It is added to the task's files, so that each checkout is lent what the image built.
pub(super) const LENDING_FILE: &str = ".worktreeinclude";
const PROJECT: &str = "/testbed";
/// The proof runs the whole suite several times, so a longer one would take up the run.
const LONGEST_SUITE_SECONDS: u64 = 300;

/// The user has no account in the image, and a Python before 3.7 takes no locale for ASCII.
const ACTIVATION: &str = r#"export USER="${USER:-agent}" LANG="${LANG:-C.UTF-8}"
if [ -d /opt/miniconda3/envs/testbed ]; then . /opt/miniconda3/bin/activate testbed; fi
"#;

/// With `--git-dir`, git does not mind whose repository it is. No `.git` is copied, since it may hold the fix.
const COPY_OUT: &str = r#"set -eo pipefail
git --git-dir="$PROJECT/.git" ls-files -z >tracked
mkdir built
tar -C "$PROJECT" --ignore-failed-read --exclude=.git --exclude=__pycache__ -cf - . | tar -C built -xf -"#;

pub(super) fn engine() -> Result<PathBuf> {
    find_engine().ok_or_else(|| {
        Error::usage(
            "the instances name images, and neither docker nor podman is on PATH",
            "install one of them, or do without the images by giving --repos or --clone-from",
        )
    })
}

/// The harness applies a patch to the image's files, which its build may have altered, so those are the base.
pub(super) fn stage(task: &Task, image: &str, cancel: &Cancel) -> Result<Stage> {
    let folder = temporary_folder("agent-image-")?;
    let root = folder.path().canonicalize().context("find the temporary folder")?;
    let staged = copy_out(image, &root, cancel).and_then(|()| {
        set_tracked_apart(&root).context(format!("sort the files of {image}"))?;
        let stage = Task { source: Source::Folder(root.clone()), ..task.clone() }.stage(cancel)?;
        add_ignored(&root.join("built"), &stage.repo).context(format!("take over what {image} has built"))?;
        Ok(stage)
    });
    // Builds leave read-only folders, at which `TempDir` gives up.
    let _ = remove(&root);
    staged
}

/// Has a run take place in `image`, with the detected tests if those can decide anything there.
pub(super) fn adapt(task: &Task, image: &str, session: &mut Session, options: &mut Options) -> Result<()> {
    let image = PreparedImage { name: image.into(), project: PROJECT.into(), activation: ACTIVATION.into() };
    options.checks.prepared_image = Some(image);
    options.checks.detects_no_tests = true;
    // Few of these projects pass all their tests, and none does so offline.
    session.restrictions.excuses_old_failures = true;

    let mut project = Project::find(session, options)?;
    let rules = &mut project.settings.rules;
    if rules.test.is_some() {
        return Ok(());
    }
    rules.timeout_seconds = rules.timeout_seconds.min(LONGEST_SUITE_SECONDS);
    let base_tree = project.store.tree_of(&project.base)?;
    let why_none = match detect_tests_in(&project.store, &base_tree, "")? {
        None => "none was detected".into(),
        Some(command) => {
            let workspace = project.workspace(session)?;
            let Some(why) = why_tests_cannot_decide(&workspace, &command, &base_tree, &session.cancel)? else {
                options.checks.test = Some(command);
                return Ok(());
            };
            format!("`{command}` is of no use on the base ({why})")
        }
    };
    session.observer.see(Event::Warning(&format!("{} runs with no test command, since {why_none}.", task.id)));
    Ok(())
}

/// Leaves the project's files in `built`, and the paths that git tracks in `tracked`. The engine pulls a missing image.
fn copy_out(image: &str, folder: &Path, cancel: &Cancel) -> Result<()> {
    let rules = vec![(folder.into(), Access::Write)];
    let policy = Policy { rules, dir: folder.into(), scratch: folder.into(), ..Policy::default() };
    let sandbox = Sandbox { backend: Backend::Container { engine: engine()?, image: image.into() }, policy };
    let shell = Shell::new(sandbox, BTreeMap::new(), Arc::new(()));
    let finished = shell.command(&format!("PROJECT={PROJECT}\n{COPY_OUT}")).run(cancel)?;
    if finished.succeeded() {
        return Ok(());
    }
    let cause =
        format!("cannot copy {PROJECT} out of {image} ({}): {}", finished.ending(), finished.excerpt(600).trim());
    Err(Error::outside(cause).with_hint("check that the engine is running, and can pull that image"))
}

/// Moves the tracked files from `built` to `repo`.
fn set_tracked_apart(folder: &Path) -> io::Result<()> {
    let built = folder.join("built");
    let repo = folder.join("repo");
    fs::create_dir(&repo)?;
    for name in fs::read(folder.join("tracked"))?.split(|byte| *byte == 0) {
        let path = Path::new(OsStr::from_bytes(name));
        let is_inside = path.components().all(|part| matches!(part, Component::Normal(_)))
            && !path.ancestors().skip(1).any(|part| built.join(part).is_symlink() || repo.join(part).is_symlink());
        // A submodule is a folder, and is lent like what was built.
        if is_inside && built.join(path).symlink_metadata().is_ok_and(|found| !found.is_dir()) {
            fs::create_dir_all(repo.join(path.parent().unwrap_or(path)))?;
            fs::rename(built.join(path), repo.join(path))?;
        }
    }
    remove(&repo.join(LENDING_FILE))?;
    fs::write(repo.join(LENDING_FILE), "*\n")
}

/// Moves all of `built` into `repo`, where git is made to ignore it.
fn add_ignored(built: &Path, repo: &Path) -> io::Result<()> {
    let mut patterns = String::new();
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(built.join(&folder))?.collect::<io::Result<Vec<_>>>()? {
            let path = folder.join(entry.file_name());
            match repo.join(&path).symlink_metadata() {
                Ok(found) if found.is_dir() && entry.file_type()?.is_dir() => folders.push(path),
                Ok(_) => {}
                Err(_) => {
                    fs::rename(entry.path(), repo.join(&path))?;
                    patterns += &pattern_for(&path);
                }
            }
        }
    }
    fs::create_dir_all(repo.join(".git/info"))?;
    fs::write(repo.join(".git/info/exclude"), patterns)
}

/// A line in gitignore syntax.
fn pattern_for(path: &Path) -> String {
    let escaped = |c| match c {
        '\\' | '*' | '?' | '[' | ' ' => format!("\\{c}"),
        '\n' | '\r' => "?".into(),
        _ => c.to_string(),
    };
    format!("/{}\n", path.to_string_lossy().chars().map(escaped).collect::<String>())
}
