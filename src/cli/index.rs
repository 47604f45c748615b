//! `agent index`: brings the index up to date with the working tree, once or at each change.

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use notify::{RecursiveMode, Watcher};
use serde_json::json;

use super::output::{Output, to_stderr, to_stdout};
use super::{embeddings, signals};
use crate::config::{Env, Home};
use crate::git::{Repo, Store};
use crate::index::{File, Index};
use crate::task::Session;
use crate::types::text::count;
use crate::types::{Cancel, Context, ErrorKind, Result};

/// An editor or a checkout changes files in bursts.
const SETTLING_TIME: Duration = Duration::from_millis(200);
const FILES_WORTH_A_BAR: usize = 50;

#[derive(Debug, Args)]
pub(super) struct IndexArgs {
    /// Keep running, and index files as they change
    #[arg(long)]
    watch: bool,
}

/// The repository around the folder that a command runs in.
pub(super) struct Opened {
    pub index: Index,
    pub root: PathBuf,
    /// What a signal cancels.
    pub cancel: Cancel,
}

pub(super) fn open(dir: &Path) -> Result<Opened> {
    let session = Session::new(dir.into(), Env::of_process([]));
    signals::forward_to(&session.cancel)?;
    let repo = Repo::discover(dir, &session.cancel)?;
    let home = Home::locate(&session.env)?;
    let root = repo.root.clone();
    let index = Index::new(&Arc::new(Store::open(repo, &home.objects())?), &home.index());
    Ok(Opened { index, root, cancel: session.cancel })
}

/// Shows a bar at a terminal while `work` has many files to read.
pub(super) fn with_bar<T>(work: impl FnOnce(&dyn Fn(usize, usize)) -> T) -> T {
    let style = ProgressStyle::with_template("Indexing {bar:30} {pos}/{len} files");
    let bar = ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let result = work(&|done, all| {
        if all >= FILES_WORTH_A_BAR {
            bar.set_length(all as u64);
            bar.set_position(done as u64);
        }
    });
    bar.finish_and_clear();
    result
}

pub(super) fn run(arguments: &IndexArgs, dir: &Path, output: Output) -> Result<()> {
    let Opened { index, root, cancel } = open(dir)?;
    let began = Instant::now();
    let mut files = index.working_files()?;
    let mut read = with_bar(|progress| index.update(&files, &cancel, progress))?;
    let summary =
        format!("{} indexed, {read} read, in {:.1} s\n", count(files.len(), "file"), began.elapsed().as_secs_f32());
    embeddings::with_model(&root, &cancel, |embedder| embedder.check(&cancel))?;
    if arguments.watch {
        tell(output, &summary)?;
        match watch(&index, &root, &cancel, output, &mut files, &mut read) {
            Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error),
            _ => {}
        }
    }
    output
        .result(&json!({"files": files.len(), "read": read}), |_| if arguments.watch { String::new() } else { summary })
}

/// With `--json`, standard output is kept for the one object at the end.
fn tell(output: Output, line: &str) -> Result<()> {
    if output.json {
        to_stderr(line);
        return Ok(());
    }
    to_stdout(line)
}

/// Ends only with an error, such as an interruption.
fn watch(
    index: &Index,
    root: &Path,
    cancel: &Cancel,
    output: Output,
    files: &mut Vec<File>,
    total: &mut usize,
) -> Result<()> {
    let (changed, changes) = mpsc::sync_channel(1);
    let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        if !event.is_ok_and(|event| event.kind.is_access()) {
            let _ = changed.try_send(());
        }
    });
    let mut watcher = watcher.context("watch for changes")?;
    let mut is_first = true;
    loop {
        // Ignored folders are not watched: a build can have more of them than the system allows watches.
        let walk =
            ignore::WalkBuilder::new(root).hidden(false).filter_entry(|entry| entry.file_name() != ".git").build();
        for folder in walk.flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_dir())) {
            let folder = folder.path();
            let watched = watcher.watch(folder, RecursiveMode::NonRecursive);
            watched.or_else(|error| if folder.exists() { Err(error) } else { Ok(()) }).context("watch for changes")?;
        }
        *files = index.working_files()?;
        let read = with_bar(|progress| index.update(files, cancel, progress))?;
        *total += read;
        if read > 0 {
            tell(output, &format!("{} read\n", count(read, "changed file")))?;
        }
        if std::mem::take(&mut is_first) {
            tell(output, "Watching for changes. Ctrl-C stops.\n")?;
        }
        while changes.recv_timeout(Cancel::POLL).is_err() {
            cancel.check()?;
        }
        cancel.sleep(SETTLING_TIME)?;
        let _ = changes.try_recv();
    }
}
