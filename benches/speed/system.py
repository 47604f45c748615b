"""The namespaces that everything runs in, and the processes inside them."""

import ctypes
import fcntl
import os
import platform
import shutil
import signal
import socket
import struct
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

UNSHARE = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
SIOCSIFFLAGS = 0x8914
IFF_UP = 1
LIBC = ctypes.CDLL(None)
SYS_KCMP = {"x86_64": 312, "aarch64": 272}
KCMP_VM = 1
PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")


class Failure(Exception):
    """The benchmark cannot give a figure that means what it says."""


def output(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failure(f"`{' '.join(map(str, command))}` failed:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


def restart_isolated(arguments: list[str]) -> None:
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"], check=False).returncode:
        raise Failure("No network namespace can be made. Use Linux, with util-linux and user namespaces.")
    os.execvp(UNSHARE[0], [*UNSHARE, sys.executable, *arguments])


def start_loopback() -> None:
    """Refuses to go on anywhere but in namespaces of our own."""
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"] or os.getpid() != 1:
        raise Failure(f"Not in a private namespace with only loopback (interfaces: {', '.join(interfaces)}).")
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def started_processes() -> list[int]:
    """We are process 1 of the namespace, so every other one descends from us, even if it detached itself."""
    if os.getpid() != 1:
        raise Failure("Not in a private process namespace.")
    return [int(name) for name in os.listdir("/proc") if name.isdigit() and name != "1"]


def resident_bytes() -> tuple[int, int]:
    """Of all processes, and of all address spaces. A child has its parent's from `vfork` until `exec`."""
    pages: dict[int, int] = {}
    spaces: dict[int, int] = {}
    for pid in started_processes():
        is_shared = any(shares_memory(pid, other) for other in spaces)
        with suppress(FileNotFoundError, ProcessLookupError):
            pages[pid] = int(Path(f"/proc/{pid}/statm").read_bytes().split()[1])
            if not is_shared:
                spaces[pid] = pages[pid]
    return sum(pages.values()) * PAGE_BYTES, sum(spaces.values()) * PAGE_BYTES


def shares_memory(one: int, other: int) -> bool:
    return bool(LIBC.syscall(SYS_KCMP[platform.machine()], one, other, KCMP_VM, 0, 0) == 0)


def end_leftovers() -> None:
    """What one run leaves behind must not count towards the next."""
    while leftovers := started_processes():
        for pid in leftovers:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        with suppress(ChildProcessError):
            os.wait()


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    name = next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.machine())
    gibibytes = os.sysconf("SC_PHYS_PAGES") * PAGE_BYTES / 2**30
    return f"{len(os.sched_getaffinity(0))} cores of {name}, {gibibytes:.0f} GiB, Linux {platform.release()}"
