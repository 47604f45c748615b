//! The sandbox of a shell's processes, and what the user is told of the things that it stopped.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use super::finished::Finished;
use crate::sandbox::Sandbox;
use crate::types::{Event, Observer};

pub(super) const OUTPUT_KEPT: usize = 1 << 20;

#[derive(Clone)]
pub(super) struct Guard {
    pub sandbox: Sandbox,
    /// A command that ends what killing the process would leave running.
    pub clean_up: Option<Vec<OsString>>,
    observer: Arc<dyn Observer>,
    /// The blocks that the user has heard of.
    told: Arc<Mutex<BTreeSet<String>>>,
    /// How many processes have been made for it and its clones.
    pub started: Arc<AtomicUsize>,
}

impl Guard {
    pub fn new(sandbox: Sandbox, observer: Arc<dyn Observer>) -> Self {
        Self { sandbox, clean_up: None, observer, told: Arc::default(), started: Arc::default() }
    }

    /// Notes what the sandbox seems to have stopped, and tells the user once.
    pub fn review(&self, finished: &mut Finished) {
        let tail = &finished.stdout[finished.stdout.len().saturating_sub(OUTPUT_KEPT)..];
        finished.blocked = self.sandbox.explain(&String::from_utf8_lossy(tail), !finished.succeeded());
        if let Some(what) = &finished.blocked
            && self.told.lock().is_ok_and(|mut told| told.insert(what.clone()))
        {
            self.observer.see(Event::Warning(what));
        }
    }
}
