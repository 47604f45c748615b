//! Reading the files that the index lacks, on every core.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Instant;

use super::database;
use super::document::Document;
use super::evidence::Places;
use super::fault::Fault;
use super::files::File;
use super::query::Query;
use super::segment::Segment;
use super::view::{Extent, View};
use crate::git::Store;
use crate::types::{Cancel, Result};

const SEGMENT_BYTES: usize = 6 << 20;
const SMALL_SEGMENT_BYTES: usize = 256 << 10;
const MOST_SMALL_SEGMENTS: usize = 12;
/// How many documents of other trees are kept for each one in this tree, and how many in any case.
const KEPT_PER_LIVE: usize = 4;
const KEPT_ANYWAY: usize = 5000;
const MOST_READERS: usize = 8;

/// Is told how many files have been read, and of how many.
pub(crate) type Progress<'a> = &'a dyn Fn(usize, usize);

/// For a task that will not wait for all files. Those whose paths fit its query come first, and are stored in time.
#[derive(Clone, Copy)]
pub(super) struct Priority<'a> {
    pub query: &'a Query,
    pub deadline: Instant,
}

pub(super) fn update(
    store: &Store,
    folder: &Path,
    files: &[File],
    priority: Option<Priority<'_>>,
    cancel: &Cancel,
    progress: Progress<'_>,
) -> Result<usize, Fault> {
    let _lock = database::lock(folder, cancel)?;
    let view = View::open(folder, files)?;
    let mut wanted: Vec<&File> = view.pending().collect();
    let new = wanted.len();
    if new == 0 {
        return Ok(0);
    }
    let mut replaced = worth_replacing(&view.segments);
    let displaced = view.indexed().filter(|(_, place)| replaced.contains(&view.documents[*place].segment));
    wanted.extend(displaced.map(|(file, _)| file));
    drop(view);
    let mut seen = HashSet::new();
    wanted.retain(|file| seen.insert(file.key()));
    if let Some(Priority { query, .. }) = priority {
        wanted = likeliest_first(wanted, query);
    }
    wanted.sort_by_cached_key(|file| file.purpose());

    let mut connection = database::open(folder)?;
    let mut segment = Segment::default();
    let mut deadline = priority.map(|priority| priority.deadline);
    let mut done = 0;
    read_each(store, &wanted, cancel, |document| {
        segment.add(document);
        done += 1;
        progress(done, wanted.len());
        if segment.bytes >= SEGMENT_BYTES || deadline.take_if(|deadline| *deadline <= Instant::now()).is_some() {
            database::write(&mut connection, std::mem::take(&mut segment), &std::mem::take(&mut replaced))?;
        }
        Ok(())
    })?;
    if !segment.details.is_empty() {
        database::write(&mut connection, segment, &replaced)?;
    }
    cancel.check()?;
    Ok(new)
}

fn likeliest_first<'f>(files: Vec<&'f File>, query: &Query) -> Vec<&'f File> {
    let Places { words, paths, frames } = Places::of(&Vec::from_iter(files.iter().map(|file| file.path())), query);
    let mut order = Vec::from_iter(0..files.len());
    let named = |file: usize| paths[file] + frames[file];
    order.sort_by(|a, b| named(*b).total_cmp(&named(*a)).then(words[*b].total_cmp(&words[*a])));
    order.into_iter().map(|number| files[number]).collect()
}

/// Many small segments slow a search down, and so do those that mostly serve other trees. What is still needed of them
/// is read again.
fn worth_replacing(segments: &[Extent]) -> Vec<i64> {
    let is_small = |segment: &Extent| segment.bytes < SMALL_SEGMENT_BYTES;
    let is_scattered = segments.iter().filter(|segment| is_small(segment)).count() > MOST_SMALL_SEGMENTS;
    let (stored, live) = segments.iter().fold((0, 0), |sum, segment| (sum.0 + segment.stored, sum.1 + segment.live));
    let is_bloated = stored - live > KEPT_ANYWAY + KEPT_PER_LIVE * live;
    let replaced = segments.iter().filter(|segment| {
        (is_scattered && is_small(segment)) || (is_bloated && segment.live * KEPT_PER_LIVE < segment.stored)
    });
    replaced.map(|segment| segment.id).collect()
}

/// Stops early, without an error, when cancelled.
fn read_each(
    store: &Store,
    files: &[&File],
    cancel: &Cancel,
    mut keep: impl FnMut(Document) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let next = &AtomicUsize::new(0);
    let readers = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_READERS).min(files.len());
    std::thread::scope(|scope| {
        let (sender, documents) = mpsc::sync_channel::<Result<Option<Document>>>(64);
        for sender in vec![sender; readers] {
            scope.spawn(move || {
                while let Some(file) = files.get(next.fetch_add(1, Ordering::Relaxed)) {
                    let read = |text: String| Document::read(file.key(), file.path(), &text);
                    if cancel.is_cancelled() || sender.send(file.text(store).map(|text| text.map(read))).is_err() {
                        break;
                    }
                }
            });
        }
        documents.into_iter().try_for_each(|document| document?.map_or(Ok(()), &mut keep))
    })
}
