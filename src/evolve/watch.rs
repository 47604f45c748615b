//! Starts cycles as reflections arrive.

use std::sync::mpsc;

use notify::{EventKind, RecursiveMode, Watcher};

use super::cycle::{self, Cycle};
use super::own_source::OwnSource;
use super::setting::{Evolve, Sessions, folders};
use crate::types::{Cancel, Context, ErrorKind, Event, Result};

/// A file is written in steps, and reflections come in bursts.
const QUIET: std::time::Duration = std::time::Duration::from_millis(300);

/// Goes on until it is interrupted. A cycle that fails is told of, and tried again when the next reflection comes.
pub(crate) fn watch(evolve: &Evolve, sessions: Sessions<'_>, tell: &mut dyn FnMut(&Cycle)) -> Result<()> {
    let session = sessions()?;
    let repo = OwnSource::find(&session)?.repo;
    let session = evolve.inside(&repo, session);
    let (sender, arrivals) = mpsc::channel();
    let notice = move |event: notify::Result<notify::Event>| {
        if event.is_ok_and(|event| matches!(event.kind, EventKind::Create(_) | EventKind::Modify(_))) {
            let _ = sender.send(());
        }
    };
    let mut watcher = notify::recommended_watcher(notice).context("watch for reflections")?;
    for folder in folders(&session.settings()?, &repo) {
        // Nothing is created in the user's checkout.
        if folder.is_dir() || (!folder.starts_with(&repo.root) && std::fs::create_dir_all(&folder).is_ok()) {
            watcher.watch(&folder, RecursiveMode::NonRecursive).context(format!("watch {}", folder.display()))?;
        }
    }
    loop {
        match cycle::run(evolve, sessions) {
            Ok(cycles) if cycles.last().is_some_and(Cycle::is_settled) => {
                cycles.iter().for_each(&mut *tell);
                continue;
            }
            Ok(cycles) => cycles.iter().for_each(&mut *tell),
            Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
            Err(error) => session.observer.see(Event::Warning(&error.to_string())),
        }
        session.observer.see(Event::Note("Waiting for a reflection"));
        while arrivals.recv_timeout(Cancel::POLL * 4).is_err() {
            session.cancel.check()?;
        }
        while arrivals.recv_timeout(QUIET).is_ok() {}
    }
}
