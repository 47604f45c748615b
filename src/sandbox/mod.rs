//! What a command may touch, and the means that hold it to that. `docs/security.md` says what each promises.

mod blocked;
mod container;
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "a child is confined between fork and exec, by raw system calls")]
mod linux;
mod policy;
mod seatbelt;
mod toolchains;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::Command;

pub(crate) use blocked::NAMESPACE_REMEDY;
pub(crate) use policy::{Access, Policy};
pub(crate) use toolchains::{IN_HOME as TOOLCHAINS_IN_HOME, Toolchains};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Backend {
    /// Landlock and seccomp, in a file system, process table and network of the command's own.
    Namespaces,
    /// Landlock and seccomp alone.
    Landlock,
    Seatbelt,
    Container {
        engine: PathBuf,
        image: String,
    },
    None,
}

#[derive(Debug, Clone)]
pub(crate) struct Sandbox {
    pub backend: Backend,
    pub policy: Policy,
}

/// How to start a shell line.
pub(crate) struct Launch {
    pub words: Vec<OsString>,
    /// A command that ends what killing the process would leave running.
    pub sweep: Option<Vec<OsString>>,
    /// The whole environment of the program in `words`.
    pub env: BTreeMap<String, OsString>,
}

/// Keeps the ways to the host's ports open until it is dropped.
pub(crate) type Passage = Option<Box<dyn Send>>;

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
        Launch { words, sweep: None, env }
    }

    /// Makes `command` confine itself as it starts.
    #[cfg(target_os = "linux")]
    pub fn confine(&self, command: &mut Command) -> io::Result<Passage> {
        linux::confine(self, command)
    }

    /// Elsewhere the program that [`Self::launch`] names does the confining.
    #[cfg(not(target_os = "linux"))]
    pub fn confine(&self, _: &mut Command) -> io::Result<Passage> {
        Ok(None)
    }

    /// If `output` shows that the sandbox stopped something: what, and the setting that allows it.
    pub fn explain(&self, output: &str, failed: bool) -> Option<String> {
        blocked::explain(self, output, failed).filter(|_| self.backend != Backend::None)
    }
}
