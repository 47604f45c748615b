//! The system calls that lead round the other rules, refused by seccomp.

use std::collections::BTreeMap;
use std::io;

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

const REFUSED: [libc::c_long; 24] = [
    // The view.
    libc::SYS_mount,
    libc::SYS_umount2,
    libc::SYS_pivot_root,
    libc::SYS_move_mount,
    libc::SYS_open_tree,
    libc::SYS_mount_setattr,
    libc::SYS_fsopen,
    libc::SYS_fspick,
    libc::SYS_setns,
    libc::SYS_open_by_handle_at,
    // The user's keyring.
    libc::SYS_keyctl,
    libc::SYS_add_key,
    libc::SYS_request_key,
    // It opens sockets unseen by seccomp.
    libc::SYS_io_uring_setup,
    libc::SYS_io_uring_enter,
    libc::SYS_io_uring_register,
    // The kernel itself.
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_kexec_load,
    libc::SYS_init_module,
    libc::SYS_finit_module,
    libc::SYS_delete_module,
    libc::SYS_syslog,
];

/// The x32 interface reaches the same calls under numbers with this bit.
const X32: i64 = 0x4000_0000;

pub(super) fn filter(ip: bool, unix: bool) -> io::Result<BpfProgram> {
    let families = [(libc::AF_NETLINK, true), (libc::AF_INET, ip), (libc::AF_INET6, ip), (libc::AF_UNIX, unix)];
    let argument = |index, op, value: i32| SeccompCondition::new(index, SeccompCmpArgLen::Dword, op, value as u64);
    let build = || -> Result<BpfProgram, BackendError> {
        let mut rules: BTreeMap<i64, _> = REFUSED.iter().map(|call| (*call, Vec::new())).collect();
        let allowed = families.iter().filter(|(_, is_allowed)| *is_allowed);
        let is_another = allowed.map(|(family, _)| argument(0, SeccompCmpOp::Ne, *family)).collect::<Result<_, _>>()?;
        rules.insert(libc::SYS_socket, vec![SeccompRule::new(is_another)?]);
        if !unix {
            // One of a pair of datagram sockets can still send to any path.
            let is_datagram = argument(1, SeccompCmpOp::MaskedEq(0xe), libc::SOCK_DGRAM)?;
            rules.insert(libc::SYS_socketpair, vec![SeccompRule::new(vec![is_datagram])?]);
        }
        if cfg!(target_arch = "x86_64") {
            rules.extend(rules.clone().into_keys().map(|call| (call | X32, Vec::new())));
        }
        let arch = std::env::consts::ARCH.try_into()?;
        SeccompFilter::new(rules, SeccompAction::Allow, SeccompAction::Errno(libc::EPERM as u32), arch)?.try_into()
    };
    build().map_err(io::Error::other)
}

pub(super) fn checked<T: Copy + Into<i64>>(result: T) -> io::Result<T> {
    if result.into() < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
