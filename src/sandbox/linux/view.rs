//! A root folder that holds only what the policy shows. Landlock alone cannot stop `chmod`, and an old one cannot stop
//! a connection to a socket such as Docker's.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, FileType, Mode, OFlags};
use rustix::mount::{
    MountFlags, MountPropagationFlags, UnmountFlags, mount, mount_bind_recursive, mount_change, unmount,
};
use rustix::process::{chdir, getegid, geteuid, pivot_root};

use super::ports::Loopback;
use super::syscalls::checked;
use crate::sandbox::policy::{Access, Layout, Policy};

pub(super) const DEVICES: [&str; 6] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/ptmx", "pts/ptmx"),
];
/// Where the host's root is while the view is built.
const HOST: &str = "/.host";
const PLAIN: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);

pub(super) struct View {
    ids: [(&'static CStr, String); 3],
    /// `None` where the command shares the host's network.
    loopback: Option<Loopback>,
    steps: Vec<Step>,
    dir: CString,
}

enum Step {
    Folder(CString),
    File(CString),
    Link { at: CString, target: CString },
    Bind { from: CString, to: CString },
    Memory(CString),
    ReadOnly { path: CString, recursive: bool },
}

enum Source {
    Host(PathBuf, Access),
    /// An empty folder, which stays so unless it is writable.
    Empty(Access),
}

impl View {
    pub fn new(policy: &Policy, layout: &Layout, loopback: Option<Loopback>) -> io::Result<Self> {
        let mut steps = Vec::new();
        let mut seals = Vec::new();
        for (path, source) in mounts(policy, layout)? {
            let is_file = matches!(&source, Source::Host(from, _) if !from.is_dir());
            let folders: Vec<_> = path.ancestors().skip(is_file.into()).map(c_path).collect::<Result<_, _>>()?;
            steps.extend(folders.into_iter().rev().map(Step::Folder));
            let to = c_path(&path)?;
            if is_file {
                steps.push(Step::File(to.clone()));
            }
            match source {
                Source::Host(from, access) => {
                    let from = c_path(&Path::new(HOST).join(from.strip_prefix("/").unwrap_or(&from)))?;
                    steps.push(Step::Bind { from, to: to.clone() });
                    if access != Access::Write {
                        steps.push(Step::ReadOnly { path: to, recursive: true });
                    }
                }
                Source::Empty(access) => {
                    steps.push(Step::Memory(to.clone()));
                    if access != Access::Write {
                        seals.push(Step::ReadOnly { path: to, recursive: false });
                    }
                }
            }
        }
        let links = policy.links().into_iter().filter(|(at, _)| layout.access(at) == Access::Hidden);
        for (at, target) in links.chain(DEVICE_LINKS.map(|(at, target)| (at.into(), target.into()))) {
            let folders: Vec<_> = at.ancestors().skip(1).map(c_path).collect::<Result<_, _>>()?;
            steps.extend(folders.into_iter().rev().map(Step::Folder));
            steps.push(Step::Link { at: c_path(&at)?, target: c_path(&target)? });
        }
        steps.extend(seals);
        let same = |id: u32| format!("{id} {id} 1");
        let ids = [
            (c"/proc/self/setgroups", "deny".into()),
            (c"/proc/self/uid_map", same(geteuid().as_raw())),
            (c"/proc/self/gid_map", same(getegid().as_raw())),
        ];
        Ok(Self { ids, loopback, steps, dir: c_path(&policy.dir)? })
    }

    /// Only the children of the caller are in the new process table.
    pub fn unshare(&self) -> io::Result<()> {
        let network = if self.loopback.is_some() { libc::CLONE_NEWNET } else { 0 };
        // SAFETY: the process has one thread, and its descriptors stay as they are.
        checked(unsafe { libc::unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWPID | libc::CLONE_NEWIPC | network) })?;
        for (file, text) in &self.ids {
            rustix::io::write(rustix::fs::open(*file, OFlags::WRONLY, Mode::empty())?, text.as_bytes())?;
        }
        self.loopback.as_ref().map_or(Ok(()), Loopback::open)
    }

    pub fn enter(&self) -> io::Result<()> {
        // SAFETY: as above. The supervisor keeps the host's mounts, in which it finds its children.
        checked(unsafe { libc::unshare(libc::CLONE_NEWNS) })?;
        mount_change(c"/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
        // Any folder that is sure to exist will do, since it shows again once the roots are swapped.
        mount(c"tmpfs", c"/dev", c"tmpfs", PLAIN, c"mode=755")?;
        for folder in [c"/dev/.host", c"/dev/proc", c"/dev/dev", c"/dev/dev/pts"] {
            rustix::fs::mkdir(folder, Mode::from(0o755))?;
        }
        pivot_root(c"/dev", c"/dev/.host")?;
        chdir(c"/")?;
        // A container that masks parts of its /proc lets nobody mount a whole one.
        mount(c"proc", c"/proc", c"proc", PLAIN | MountFlags::NOEXEC, None)
            .or_else(|_| mount_bind_recursive(c"/.host/proc", c"/proc"))?;
        make_read_only(c"/proc", true)?;
        mount(c"devpts", c"/dev/pts", c"devpts", MountFlags::NOSUID, c"newinstance,ptmxmode=0666")?;
        self.steps.iter().try_for_each(Step::take)?;
        unmount(c"/.host", UnmountFlags::DETACH)?;
        rustix::fs::rmdir(c"/.host")?;
        make_read_only(c"/", false)?;
        Ok(chdir(&*self.dir)?)
    }
}

/// What goes where, parents first.
fn mounts(policy: &Policy, layout: &Layout) -> io::Result<BTreeMap<PathBuf, Source>> {
    let mut mounts = BTreeMap::new();
    for (path, access) in &layout.0 {
        let source = match access {
            Access::Hidden if path.is_dir() => Source::Empty(Access::Hidden),
            Access::Hidden => Source::Host("/dev/null".into(), Access::Read),
            access => Source::Host(path.clone(), *access),
        };
        mounts.insert(path.clone(), source);
    }
    if let Some(Source::Host(_, access)) = mounts.remove(Path::new("/")) {
        let tops = std::fs::read_dir("/")?.flatten().map(|entry| entry.path());
        for top in tops.filter(|top| !top.ends_with("proc") && !top.ends_with("dev")) {
            let real = top.canonicalize().unwrap_or_else(|_| "/dev/null".into());
            mounts.entry(top).or_insert(Source::Host(real, access));
        }
    }
    let devices = DEVICES.iter().map(PathBuf::from).filter(|device| device.exists());
    mounts.extend(devices.map(|device| (device.clone(), Source::Host(device, Access::Read))));
    mounts.insert("/dev/shm".into(), Source::Empty(Access::Write));

    let tmp = Path::new("/tmp");
    if layout.access(tmp) == Access::Hidden {
        let paths = mounts.keys().cloned().chain(policy.links().into_keys());
        let in_tmp: Vec<_> =
            paths.filter_map(|path| Some(tmp.join(path.strip_prefix(tmp).ok()?.iter().next()?))).collect();
        // The scratch folder lasts from one command to the next. Nothing is mounted in it, as a command could plant links.
        let source = if in_tmp.is_empty() {
            Source::Host(policy.scratch.clone(), Access::Write)
        } else {
            Source::Empty(Access::Write)
        };
        mounts.insert(tmp.into(), source);
        for folder in in_tmp.into_iter().filter(|folder| !folder.is_symlink()) {
            mounts.entry(folder).or_insert(Source::Empty(Access::Hidden));
        }
    }
    Ok(mounts)
}

impl Step {
    fn take(&self) -> io::Result<()> {
        match self {
            // Most of these are there already, and a mount fails where one that it needs is not.
            Self::Folder(path) => _ = rustix::fs::mkdir(&**path, Mode::from(0o755)),
            Self::File(path) => _ = rustix::fs::mknodat(CWD, &**path, FileType::RegularFile, Mode::from(0o644), 0),
            Self::Link { at, target } => _ = rustix::fs::symlink(&**target, &**at),
            Self::Bind { from, to } => mount_bind_recursive(&**from, &**to)?,
            Self::Memory(path) => mount(c"tmpfs", &**path, c"tmpfs", PLAIN, c"mode=755")?,
            Self::ReadOnly { path, recursive } => make_read_only(path, *recursive)?,
        }
        Ok(())
    }
}

fn make_read_only(path: &CStr, recursive: bool) -> io::Result<()> {
    let change = libc::mount_attr { attr_set: libc::MOUNT_ATTR_RDONLY, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let flags = if recursive { libc::AT_RECURSIVE } else { 0 };
    let size = size_of_val(&change);
    // SAFETY: the path and the change outlive the call.
    checked(unsafe {
        libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, path.as_ptr(), flags, &raw const change, size)
    })
    .map(drop)
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}
