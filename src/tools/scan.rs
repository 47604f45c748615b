//! Which files hold a match, found on every core.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use grep_regex::RegexMatcher;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder};
use rustix::fs::{Mode, OFlags};

use crate::types::Cancel;
use crate::types::threads::joined;

const MOST_THREADS: usize = 8;
const FILES_WORTH_A_THREAD: usize = 200;

/// Those of the `files` in the folder `root` that match, in their order.
pub(super) fn matching<'a>(
    root: &Path,
    files: &[&'a str],
    matcher: &RegexMatcher,
    cancel: &Cancel,
) -> io::Result<Vec<&'a str>> {
    let root = File::open(root)?;
    let next = AtomicUsize::new(0);
    let scan = || {
        let mut builder = SearcherBuilder::new();
        builder.binary_detection(BinaryDetection::quit(0)).line_terminator(grep_matcher::LineTerminator::crlf());
        let mut searcher = builder.line_number(false).build();
        let matcher = matcher.clone();
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let indices = indices.take_while(|index| *index < files.len() && !cancel.is_cancelled());
        indices.filter(|index| holds_a_match(&mut searcher, &matcher, &root, files[*index])).collect::<Vec<_>>()
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = cores.min(MOST_THREADS).min(files.len() / FILES_WORTH_A_THREAD);
    let mut found = std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(scan)).collect();
        let mut found = scan();
        found.extend(others.into_iter().flat_map(joined));
        found
    });
    found.sort_unstable();
    Ok(found.into_iter().map(|index| files[index]).collect())
}

/// A link could lead anywhere, and what it leads to inside the tree is searched under its own name.
fn holds_a_match(searcher: &mut Searcher, matcher: &RegexMatcher, root: &File, path: &str) -> bool {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let Ok(file) = rustix::fs::openat(root, path, flags, Mode::empty()) else { return false };
    let mut is_found = false;
    let stop_at_the_first = FirstMatch(&mut is_found);
    searcher.search_file(matcher, &File::from(file), stop_at_the_first).is_ok() && is_found
}

struct FirstMatch<'a>(&'a mut bool);

impl grep_searcher::Sink for FirstMatch<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, _: &grep_searcher::SinkMatch<'_>) -> io::Result<bool> {
        *self.0 = true;
        Ok(false)
    }
}
