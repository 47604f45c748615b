#!/usr/bin/env python3
"""What the code index costs on a repository, and on one ten times its size.

    benches/retrieval.py target/release/agent ../django

The larger repository holds ten copies of the first. Each text file gets one more line, so that no two share a blob.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

QUERY_WORDS = 300
SEARCHES = 9


class Cost(NamedTuple):
    files: int
    cold_seconds: float
    peak_megabytes: float
    disk_megabytes: float
    search_milliseconds: float


def git(repository: Path, *arguments: str) -> bytes:
    settings = ["user.name=bench", "user.email=bench@example.com", "gc.auto=0", "commit.gpgSign=false"]
    options = [word for setting in settings for word in ("-c", setting)]
    return subprocess.check_output(["git", "-C", str(repository), *options, *arguments])


def tracked(repository: Path) -> list[Path]:
    names = (Path(os.fsdecode(name)) for name in git(repository, "ls-files", "-z").split(b"\0") if name)
    return [name for name in names if (repository / name).is_file() and not (repository / name).is_symlink()]


def run(command: list[str], home: Path) -> tuple[float, float]:
    """The seconds that a command takes, and its peak memory in MB."""
    began = time.perf_counter()
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    child = os.posix_spawn(command[0], command, os.environ | {"AGENT_HOME": str(home)}, file_actions=quiet)
    _, status, usage = os.wait4(child, 0)
    if status != 0:
        sys.exit(f"agent {command[1]} failed")
    return time.perf_counter() - began, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def measure(agent: Path, repository: Path, query: str, home: Path) -> Cost:
    seconds, megabytes = run([str(agent), "index", "-C", str(repository)], home)
    search = [str(agent), "search", "-C", str(repository), "--json", "--", query]
    warm = statistics.median(run(search, home)[0] for _ in range(SEARCHES))
    disk = sum(file.stat().st_size for file in (home / "cache/index").rglob("*") if file.is_file())
    return Cost(len(tracked(repository)), seconds, megabytes, disk / 1e6, warm * 1000)


def query_for(repository: Path) -> str:
    """Ten words from the middle of each of thirty files, so that the query has both common and rare ones."""
    names = tracked(repository)
    words: list[str] = []
    for name in names[:: max(1, len(names) // 100)]:
        content = (repository / name).read_bytes()
        if b"\0" not in content:
            found = [word[:40] for word in content.decode(errors="ignore").split() if word.isascii()]
            words += found[len(found) // 2 :][:10]
    return " ".join(words[-QUERY_WORDS:])


def multiply(repository: Path, larger: Path, times: int) -> None:
    for name in tracked(repository):
        content = (repository / name).read_bytes()
        for copy in range(times):
            target = larger / f"copy{copy}" / name
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content if b"\0" in content else content + b"\n" + b" " * copy + b"\n")
    # Git reads a file again each time if it is no older than the index.
    time.sleep(1)
    git(larger, "init", "--quiet")
    git(larger, "-c", "core.bigFileThreshold=1", "-c", "core.compression=1", "add", "--all", "--force")
    git(larger, "commit", "--quiet", "--no-verify", "--message", "Copy")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("agent", help="an optimised build")
    parser.add_argument("repository", type=Path)
    parser.add_argument("--times", type=int, default=10, help="the size of the larger repository")
    arguments = parser.parse_args()
    agent, repository = Path(shutil.which(arguments.agent) or arguments.agent).resolve(), arguments.repository
    query = query_for(repository)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        small = measure(agent, repository, query, scratch / "home")
        multiply(repository, scratch / "larger", arguments.times)
        large = measure(agent, scratch / "larger", query, scratch / "larger-home")
    rows = ["Tracked files", "Cold index, s", "Peak memory, MB", "Index on disk, MB", "Warm search, ms"]
    print(f"| | {repository.resolve().name} | {arguments.times} times the size | Ratio |\n|---|---|---|---|")
    for row, one, many in zip(rows, small, large, strict=True):
        print(f"| {row} | {round(one, 1):,} | {round(many, 1):,} | {many / one:.1f} |")


if __name__ == "__main__":
    main()
