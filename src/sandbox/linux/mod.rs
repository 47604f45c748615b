//! Linux. Everything is worked out in the agent, because between fork and exec a child of a threaded program may not
//! allocate or lock. There it only makes system calls on what was prepared.

mod files;
mod heap;
mod ports;
mod supervisor;
mod syscalls;
mod view;

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities, set_no_new_privs};
use seccompiler::BpfProgram;

use super::launch::PortForwarding;
use super::policy::{Backend, Policy};
use files::FileRules;
use heap::Heap;
use ports::Loopback;
use syscalls::checked;
use view::View;

struct Confinement {
    view: Option<View>,
    files: FileRules,
    filter: BpfProgram,
}

pub(super) fn confine(backend: &Backend, policy: &Policy, command: &mut Command) -> io::Result<PortForwarding> {
    let has_namespaces = *backend == Backend::Namespaces;
    let mut confinement = None;
    let mut forwarding = None;
    if has_namespaces || *backend == Backend::Landlock {
        let layout = policy.layout();
        let files = FileRules::new(&layout, has_namespaces)?;
        let mut loopback = None;
        if has_namespaces && !policy.network {
            let (own, forwarded) = Loopback::new(&policy.ports)?;
            loopback = Some(own);
            forwarding = forwarded;
        }
        let view = if has_namespaces { Some(View::new(policy, &layout, loopback)?) } else { None };
        let ip = has_namespaces || policy.network;
        let unix = has_namespaces || files.covers_unix_sockets();
        confinement = Some(Confinement { filter: syscalls::filter(ip, unix)?, view, files });
    }
    let agent = rustix::process::getpid();
    let heap = Heap::find();
    let start = move || {
        let view = confinement.as_ref().and_then(|confinement| confinement.view.as_ref());
        view.map_or(Ok(()), View::unshare)?;
        supervisor::fork_command(agent, view.is_some(), heap)?;
        confinement.as_ref().map_or(Ok(()), Confinement::enter)
    };
    // SAFETY: `start` makes only system calls, on data that it owns.
    unsafe { command.pre_exec(start) };
    Ok(forwarding)
}

impl Confinement {
    fn enter(&self) -> io::Result<()> {
        self.view.as_ref().map_or(Ok(()), View::enter)?;
        // With no new privileges, not even root gets its capabilities back from exec.
        set_no_new_privs(true)?;
        let none = CapabilitySet::empty();
        set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
        self.files.enforce()?;
        // SAFETY: it only marks descriptors, so that none that the agent inherited reaches the command.
        checked(unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) })?;
        seccompiler::apply_filter(&self.filter).map_err(|_| io::Error::last_os_error())
    }
}
