//! What a command may touch, and the means that hold it to that. `docs/security.md` says what each promises.

mod blocked;
mod container;
mod exposed;
mod launch;
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "a child is confined between fork and exec, by raw system calls")]
mod linux;
mod policy;
mod seatbelt;
mod toolchains;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::process::Command;

pub(crate) use blocked::{NAMESPACE_REMEDY, prepare_explanations};
pub(crate) use container::find_engine;
pub(crate) use launch::{Launch, PortForwarding};
pub(crate) use policy::{Access, Backend, Policy};
pub(crate) use toolchains::{Toolchains, credentials_in_home};

#[derive(Debug, Clone)]
pub(crate) struct Sandbox {
    pub backend: Backend,
    pub policy: Policy,
}

impl Sandbox {
    /// Whether a confined process is a supervisor, which ends all of its descendants when it gets SIGTERM.
    pub const IS_SUPERVISED: bool = cfg!(target_os = "linux");

    pub fn launch(&self, shell: &str, line: &str, env: BTreeMap<String, OsString>) -> Launch {
        let mut words = match &self.backend {
            Backend::Container { engine, image } => return container::launch(engine, image, &self.policy, line, env),
            Backend::Seatbelt => seatbelt::wrapper(&self.policy),
            Backend::Namespaces | Backend::Landlock | Backend::None => Vec::new(),
        };
        words.extend([shell, "-c", line].map(Into::into));
        Launch { words, clean_up: None, env }
    }

    /// Makes `command` confine itself as it starts.
    #[cfg(target_os = "linux")]
    pub fn confine(&self, command: &mut Command) -> io::Result<PortForwarding> {
        linux::confine(&self.backend, &self.policy, command)
    }

    /// Elsewhere the program that [`Self::launch`] names does the confining.
    #[cfg(not(target_os = "linux"))]
    pub fn confine(&self, _: &mut Command) -> io::Result<PortForwarding> {
        Ok(None)
    }

    /// If `output` shows that the sandbox stopped something: what, and the setting that allows it.
    pub fn explain(&self, output: &str, failed: bool) -> Option<String> {
        if self.backend == Backend::None {
            return None;
        }
        blocked::explain(&self.backend, &self.policy, output, failed)
    }
}
