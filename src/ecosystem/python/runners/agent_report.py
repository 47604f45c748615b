"""The report of one run of a runner, in the form that `runners/events.rs` reads."""

from __future__ import annotations

import json
import os
import re

HOOKS = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
REPORTS = os.path.dirname(HOOKS)
MESSAGE_LENGTH = 4000


def is_outermost() -> bool:
    """A runner that the tests start is neither recorded nor altered."""
    return os.environ.get("AGENT_REPORTS") == REPORTS


def read_scope() -> dict:
    with open(os.path.join(HOOKS, "scope.json"), encoding="utf-8") as file:
        return json.load(file)


def path_from_here(path: str) -> str | None:
    """A file or folder that is named from here or from a folder above, as the runner takes it."""
    if path.startswith("/") or ".." in path.split("/") or not re.search(r"/|\.py$", path):
        return None
    parts = os.path.normpath(path).split("/")
    for depth in range(len(parts)):
        rest = "/".join(parts[depth:])
        if os.getcwd().endswith("/".join(["", *parts[:depth]])) and os.path.exists(rest):
            return rest
    return None


def hide_hooks() -> dict[str, str]:
    """Gives the variables as they were."""
    before = {name: os.environ[name] for name in ("AGENT_REPORTS", "PATH", "PYTHONPATH") if name in os.environ}
    for name, value in before.items():
        kept = [path for path in value.split(os.pathsep) if not path.startswith(REPORTS)]
        if kept:
            os.environ[name] = os.pathsep.join(kept)
        else:
            del os.environ[name]
    return before


def last_error(text: str) -> str:
    """The exception that a traceback ends with, as Python or pytest prints it."""
    errors = re.findall(r"(?m)^(?:E +)?([\w.]*(?:Error|Exception|Exit)\b.*)", text)
    return errors[-1] if errors else text


class Test:
    """A test that has started."""

    def __init__(self, name: str, file: str | None) -> None:
        self.name = name
        self.file = file
        self.status: str | None = None
        self.failure: str | None = None
        self.failed_subtests: list[str] = []
        self.skipped_subtests = 0
        self.label_counts: dict[str, int] = {}

    def judge(self, status: str) -> None:
        """The worst status stays."""
        order = [None, "passed", "skipped", "unexpected_pass", "failed"]
        self.status = max(self.status, status, key=order.index)

    def note_failure(self, message: str) -> None:
        self.failure = self.failure or message[:MESSAGE_LENGTH]

    def add_subtest(self, label: str, has_failed: bool) -> None:
        label = re.sub(r" at 0x[0-9a-f]+", "", label.strip())
        count = self.label_counts[label] = self.label_counts.get(label, 0) + 1
        if has_failed:
            self.failed_subtests.append(label if count == 1 else f"{label} #{count}")
            self.judge("failed")


class Report:
    def __init__(self, runner: str) -> None:
        self.path = os.path.join(REPORTS, f"events-{os.getpid()}-{os.urandom(4).hex()}")
        # Open from the start and never buffered, because a test may fake the file system or end the process.
        self.file = open(self.path, "wb", buffering=0)  # noqa: SIM115
        self.encode = json.JSONEncoder(ensure_ascii=False).encode
        self.ended_tests = 0
        self.write(event="start", runner=runner)

    def write(self, **event: object) -> None:
        self.file.write(self.encode(event).encode(errors="replace") + b"\n")

    def start_test(self, name: str, file: str | None) -> Test:
        self.write(event="running", id=name, file=file)
        return Test(name, file)

    def end_test(self, test: Test) -> None:
        self.ended_tests += 1
        status = test.status or "skipped"
        subtests = {"failed_subtests": test.failed_subtests, "skipped_subtests": test.skipped_subtests}
        self.write(event="test", id=test.name, file=test.file, status=status, failure=test.failure, **subtests)

    def skipped_whole(self, name: str, file: str | None) -> None:
        """A module that skips itself as it loads, and so names none of its tests."""
        self.write(event="test", id=name, file=file, status="skipped")

    def unloaded(self, name: str, failure: str) -> None:
        self.write(event="unloaded", name=name, failure=last_error(failure)[:MESSAGE_LENGTH])

    def end(self, complete: bool) -> None:
        self.write(event="end", complete=complete)
        self.file.close()

    def discard(self) -> None:
        self.file.close()
        os.remove(self.path)
