//! The one place where processes start. Each ends with its time limit or its handle, and leaves nothing running.

mod capture;
mod finished;
mod guard;
mod lasting_shell;
mod resident;
mod shell;
mod spawn;

pub(crate) use finished::Finished;
pub(crate) use lasting_shell::LastingShell;
pub(crate) use resident::Resident;
pub(crate) use shell::{Proxied, Shell};
pub(crate) use spawn::Process;
