//! A process between the agent and the command. It adopts the command's orphans, and ends them all when the command
//! ends, when it is told to, or when the agent dies.

use std::io;
use std::mem::MaybeUninit;

use libc::{c_int, pid_t, sigset_t};
use rustix::fs::{Mode, OFlags};
use rustix::process::{
    DumpableBehavior, Pid, Signal, getpid, getppid, set_child_subreaper, set_dumpable_behavior,
    set_parent_process_death_signal, setsid,
};

use super::heap::Heap;
use super::syscalls::checked;

/// Returns only in the process that is to become the command.
pub(super) fn fork_command(agent: Pid, has_pid_namespace: bool, heap: Heap) -> io::Result<()> {
    let awaited = signals(&[libc::SIGTERM, libc::SIGCHLD]);
    block_only(&awaited)?;
    set_parent_process_death_signal(Some(Signal::TERM))?;
    if getppid() != Some(agent) {
        return Err(io::ErrorKind::BrokenPipe.into());
    }
    set_child_subreaper(Some(getpid()))?;
    let init = has_pid_namespace.then(fork).transpose()?;
    if init == Some(0) {
        be_init(heap);
    }
    match fork()? {
        0 => {
            block_only(&signals(&[]))?;
            set_parent_process_death_signal(Some(Signal::KILL))?;
            // Without a controlling terminal, it can neither read the user's keys nor type for them.
            Ok(setsid().map(drop)?)
        }
        command => supervise(command, init, &awaited, heap),
    }
}

/// The namespace, and all in it, lasts as long as this first process.
fn be_init(heap: Heap) -> ! {
    let _ = set_parent_process_death_signal(Some(Signal::KILL));
    leave_the_agent(heap);
    // SAFETY: neither takes a pointer. Ignoring SIGCHLD reaps the orphans.
    unsafe {
        libc::signal(libc::SIGCHLD, libc::SIG_IGN);
        loop {
            libc::pause();
        }
    }
}

fn supervise(command: pid_t, init: Option<pid_t>, awaited: &sigset_t, heap: Heap) -> ! {
    leave_the_agent(heap);
    let mut status = None;
    // SAFETY: the set is initialised, and no details are asked for.
    while status.is_none() && unsafe { libc::sigwaitinfo(awaited, std::ptr::null_mut()) } != libc::SIGTERM {
        while let Some((child, found)) = reap(libc::WNOHANG) {
            status = status.or((child == command).then_some(found));
        }
    }
    init.into_iter().chain([-command]).for_each(kill);
    // Each that dies hands its own children over.
    while (kill_children() || init.is_some()) && reap(0).is_some() {}

    let status = status.unwrap_or(libc::SIGKILL);
    // SAFETY: none takes a pointer. The process ends as the command did.
    unsafe {
        if libc::WIFSIGNALED(status) {
            libc::signal(libc::WTERMSIG(status), libc::SIG_DFL);
            let _ = block_only(&signals(&[]));
            libc::kill(libc::getpid(), libc::WTERMSIG(status));
        }
        libc::_exit(if libc::WIFEXITED(status) { libc::WEXITSTATUS(status) } else { 1 })
    }
}

/// Says whether there were any.
fn kill_children() -> bool {
    let mut listing = [0; 4096];
    let file = rustix::fs::open(c"/proc/thread-self/children", OFlags::RDONLY, Mode::empty());
    let length = file.and_then(|file| rustix::io::read(file, &mut listing)).unwrap_or(0);
    // A number with no space after it was cut, and is another process's.
    let whole = listing[..length].split_inclusive(|byte| *byte == b' ').filter_map(|word| word.strip_suffix(b" "));
    whole.filter_map(|word| str::from_utf8(word).ok()?.parse().ok()).for_each(kill);
    length > 0
}

/// This is a copy of the agent: its memory holds keys, and its descriptors hold locks and pipes open.
fn leave_the_agent(heap: Heap) {
    heap.release();
    let _ = set_dumpable_behavior(DumpableBehavior::NotDumpable);
    // SAFETY: this process uses none of them again, and never runs a destructor.
    unsafe {
        if libc::syscall(libc::SYS_close_range, 0, u32::MAX, 0) < 0 {
            (0..4096).for_each(|descriptor| _ = libc::close(descriptor));
        }
    }
}

fn fork() -> io::Result<pid_t> {
    // SAFETY: this process has one thread, and both sides go on to make only system calls.
    checked(unsafe { libc::fork() })
}

fn kill(target: pid_t) {
    // SAFETY: it takes no pointer.
    unsafe { libc::kill(target, libc::SIGKILL) };
}

fn reap(options: c_int) -> Option<(pid_t, c_int)> {
    let mut status = 0;
    // SAFETY: `status` outlives the call.
    let child = unsafe { libc::waitpid(-1, &mut status, options) };
    (child > 0).then_some((child, status))
}

fn signals(numbers: &[c_int]) -> sigset_t {
    let mut set = MaybeUninit::zeroed();
    // SAFETY: zeroes are a valid set, and `sigemptyset` makes it an empty one.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        numbers.iter().for_each(|number| _ = libc::sigaddset(set.as_mut_ptr(), *number));
        set.assume_init()
    }
}

fn block_only(set: &sigset_t) -> io::Result<()> {
    // SAFETY: the set is initialised, and the old one is not asked for.
    checked(unsafe { libc::sigprocmask(libc::SIG_SETMASK, set, std::ptr::null_mut()) }).map(drop)
}
