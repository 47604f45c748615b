//! The file rules, held by Landlock.

use std::ffi::CStr;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};

use landlock::{
    ABI, Access as _, AccessFs, BitFlags, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, Scope,
    path_beneath_rules,
};
use rustix::fs::{Mode, OFlags};

use super::syscalls::checked;
use super::view::DEVICES;
use crate::sandbox::policy::{Access, Layout};

const NEWEST_KNOWN: i64 = 9;
const ASK_FOR_VERSION: u32 = 1;
const RULE_PATH_BENEATH: u32 = 1;

pub(super) struct FileRules {
    abi: ABI,
    ruleset: Option<OwnedFd>,
    /// Rights to folders that exist only in the command's own view.
    later: Vec<(&'static CStr, BitFlags<AccessFs>)>,
}

#[repr(C, packed)]
struct PathBeneath {
    allowed_access: u64,
    parent_fd: i32,
}

impl FileRules {
    pub fn new(layout: &Layout, has_view: bool) -> io::Result<Self> {
        // SAFETY: with this flag the call reads no memory.
        let version =
            checked(unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_FOR_VERSION) })
                .map_err(|error| io::Error::other(format!("Landlock is not available ({error})")))?;
        let abi = ABI::from(version.min(NEWEST_KNOWN) as i32);
        // The first Landlock forbids moving a file to another folder, as builds do. The view holds the same rules.
        if abi == ABI::V1 && has_view {
            return Ok(Self { abi, ruleset: None, later: Vec::new() });
        }
        let read = AccessFs::from_read(abi);
        let write = AccessFs::from_all(abi) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
        let build = || -> Result<_, RulesetError> {
            let mut ruleset = Ruleset::default().handle_access(AccessFs::from_all(abi))?;
            if !Scope::from_all(abi).is_empty() {
                ruleset = ruleset.scope(Scope::from_all(abi))?;
            }
            let mut ruleset = ruleset.create()?.add_rules(path_beneath_rules(DEVICES, write))?;
            if !has_view {
                ruleset = ruleset.add_rules(path_beneath_rules(["/proc"], read))?;
                // Semaphores live here.
                ruleset = ruleset.add_rules(path_beneath_rules(["/dev/shm"], write))?;
            }
            for (path, access) in layout.grants() {
                let rights = if access == Access::Write { write } else { read };
                ruleset = ruleset.add_rules(path_beneath_rules([path], rights))?;
            }
            Ok(Option::<OwnedFd>::from(ruleset))
        };
        let ruleset = build().map_err(io::Error::other)?.ok_or_else(|| io::Error::other("Landlock made no rules"))?;
        let own = [(c"/", AccessFs::ReadDir.into()), (c"/proc", read), (c"/dev", write), (c"/tmp", write)];
        Ok(Self { abi, ruleset: Some(ruleset), later: if has_view { own.into() } else { Vec::new() } })
    }

    /// Whether a socket outside the granted folders, such as Docker's, is out of reach.
    pub fn covers_unix_sockets(&self) -> bool {
        AccessFs::from_all(self.abi).contains(AccessFs::ResolveUnix)
    }

    pub fn enforce(&self) -> io::Result<()> {
        let Some(ruleset) = self.ruleset.as_ref().map(AsRawFd::as_raw_fd) else { return Ok(()) };
        for (path, rights) in &self.later {
            let folder = rustix::fs::open(*path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
            let rule = PathBeneath { allowed_access: rights.bits(), parent_fd: folder.as_raw_fd() };
            // SAFETY: `rule` has the kernel's layout, and outlives the call.
            checked(unsafe {
                libc::syscall(libc::SYS_landlock_add_rule, ruleset, RULE_PATH_BENEATH, &raw const rule, 0)
            })?;
        }
        // SAFETY: it takes no pointer.
        checked(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset, 0) }).map(drop)
    }
}
