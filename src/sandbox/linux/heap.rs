//! The agent's heap, which the processes that stay behind a command let go of. They would hold its keys, and a copy of
//! each page that the agent goes on to change.

use std::ops::Range;

const MOST_MAPPINGS: usize = 128;
/// The C library's own variables lie in smaller ones.
const SMALLEST_MAPPING: usize = 1 << 18;

/// It lies on the stack, so that it outlasts what it describes.
#[derive(Clone, Copy)]
pub(super) struct Heap([(usize, usize); MOST_MAPPINGS]);

impl Heap {
    /// Called in the agent, before a fork.
    pub fn find() -> Self {
        // SAFETY: it takes no pointer. What was freed need not be copied.
        #[cfg(target_env = "gnu")]
        unsafe {
            libc::malloc_trim(0)
        };
        let mut heap = Self([(0, 0); MOST_MAPPINGS]);
        let listing = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
        let large = listing.lines().filter_map(anonymous_mapping).filter(|range| range.len() >= SMALLEST_MAPPING);
        for (place, range) in heap.0.iter_mut().zip(large) {
            *place = (range.start, range.end);
        }
        heap
    }

    /// The caller has one thread, and must use nothing but its stack and system calls afterwards.
    pub fn release(self) {
        // SAFETY: it only gives the address of this thread's own variable.
        let in_use = [(&raw const self).addr(), unsafe { libc::__errno_location() }.addr()];
        for (start, end) in self.0 {
            if start < end && !in_use.iter().any(|address| (start..end).contains(address)) {
                // SAFETY: the pages read as zeroes from now on, and nothing reads them.
                unsafe { libc::madvise(std::ptr::without_provenance_mut(start), end - start, libc::MADV_DONTNEED) };
            }
        }
    }
}

fn anonymous_mapping(line: &str) -> Option<Range<usize>> {
    let fields: Vec<_> = line.split_ascii_whitespace().collect();
    let ([addresses, "rw-p", _, _, "0"] | [addresses, "rw-p", _, _, "0", "[heap]"]) = fields[..] else { return None };
    let (start, end) = addresses.split_once('-')?;
    Some(usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?)
}
