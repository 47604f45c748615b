"""How each program is started, scripted, checked and measured."""

import json
import os
import shutil
import subprocess
import threading
import time
import uuid
import venv
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from .model import Call, Exchange, serving
from .repositories import GIT_ENVIRONMENT, git, restore
from .system import Failure, end_leftovers, output, resident_bytes

TASK = "Fix the Diwali promotion discount bug so that all unit tests pass."
TEST = "python3 -m unittest -v test_suite"
FILE = "discount_calculator.py"
BUG = "DIWALI_DISCOUNT_RATE = 0.05"
FIX = "DIWALI_DISCOUNT_RATE = 0.10"
SAMPLE_SECONDS = 0.002
PATIENCE_SECONDS = 1800

CODEX_SETTINGS = """\
model = "scripted"
model_provider = "scripted"
approval_policy = "never"
sandbox_mode = "workspace-write"
allow_login_shell = false
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel = {{ exporter = "none", trace_exporter = "none", metrics_exporter = "none" }}
features = {{ daemon_updates = false, in_app_updates = false, apps = false, plugins = false }}
model_providers.scripted = {{ name = "scripted", base_url = "{url}", wire_api = "responses" }}
"""


@dataclass(frozen=True)
class Run:
    first_request: float
    whole_task: float
    # Both are 0 unless they were sampled.
    peak_bytes: int
    peak_bytes_of_spaces: int
    exchanges: list[Exchange]

    @property
    def bytes_sent(self) -> int:
        return sum(exchange.size for exchange in self.exchanges)

    @property
    def steps(self) -> list[Exchange]:
        return [exchange for exchange in self.exchanges if exchange.is_step]

    def step_seconds(self) -> list[float]:
        """For each call, from the reply that made it to the request that carries its result."""
        return [after.arrived - before.answered for before, after in zip(self.steps, self.steps[1:], strict=False)]


def fresh_fix() -> str:
    """No earlier run has seen the tree that this gives, so the tests really run."""
    return f"{FIX}  # {uuid.uuid4().hex[:8]}"


def edit(old: str, new: str) -> Call:
    return Call("edit_file", {"path": FILE, "old_string": old, "new_string": new})


class Program(ABC):
    def __init__(self, program: list[str], repository: Path, home: Path) -> None:
        self.program, self.repository, self.home = program, repository, home
        home.mkdir(parents=True, exist_ok=True)
        # An active environment, as a user has: nothing needs installing, and no version manager's shim slows Python.
        python = home / "python"
        venv.create(python, system_site_packages=True, symlinks=True)
        path = os.pathsep.join([str(python / "bin"), os.environ["PATH"]])
        self.environment = {"PATH": path, "VIRTUAL_ENV": str(python), "HOME": str(home), "LANG": "C.UTF-8"}
        self.environment |= GIT_ENVIRONMENT

    @abstractmethod
    def five_steps(self) -> list[Call]:
        """Four calls. The fifth step is the model's closing words."""

    @abstractmethod
    def set_up(self, url: str, steps: int) -> list[str]:
        """Points the program at the model, and returns its arguments."""

    @abstractmethod
    def edited_file(self, printed: str) -> str:
        """The file as the run delivered it."""

    def run(self, script: list[Call] | None = None, sample_memory: bool = False) -> Run:
        script = script or self.five_steps()
        restore(self.repository)
        printed, log = self.home.with_suffix(".out"), self.home.with_suffix(".log")
        with serving(script) as model, printed.open("w") as stdout, log.open("w") as stderr:
            command = self.program + self.set_up(model.url, len(script) + 1)
            started = time.perf_counter()
            process = subprocess.Popen(
                command,
                cwd=self.repository,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )
            peak = wait_for(process, sample_memory)
            ended = time.perf_counter()
            end_leftovers()
        if process.returncode or not model.exchanges:
            raise Failure(f"{command[0]} ended with code {process.returncode}:\n{log.read_text()[-3000:]}")
        run = Run(model.exchanges[0].arrived - started, ended - started, *peak, model.exchanges)
        check_results(script, run.steps)
        if FIX not in self.edited_file(printed.read_text()):
            raise Failure(f"{command[0]} did not make the edit. See {log}.")
        return run


def wait_for(process: subprocess.Popen[bytes], sample_memory: bool) -> tuple[int, int]:
    # `wait` with a timeout polls, which would round the time up.
    watchdog = threading.Timer(PATIENCE_SECONDS, process.kill)
    watchdog.daemon = True
    watchdog.start()
    peak = (0, 0)
    while sample_memory and process.poll() is None:
        processes, spaces = resident_bytes()
        peak = (max(peak[0], processes), max(peak[1], spaces))
        time.sleep(SAMPLE_SECONDS)
    process.wait()
    watchdog.cancel()
    return peak


def check_results(script: list[Call], steps: list[Exchange]) -> None:
    if len(steps) != len(script) + 1:
        raise Failure(f"The script has {len(script) + 1} steps, but the run took {len(steps)}.")
    for call, step in zip(script, steps[1:], strict=True):
        if call.expect not in step.last_result:
            raise Failure(f"{call.tool} {call.arguments} did not give {call.expect!r}, but:\n{step.last_result}")


class Agent(Program):
    remembers_base = False

    def five_steps(self) -> list[Call]:
        return [
            Call("search_code", {"query": "DIWALI"}, expect=BUG),
            Call("read_file", {"path": FILE}, expect="def calculate_discount"),
            edit(BUG, fresh_fix()),
            Call("run_tests", {}),
        ]

    def set_up(self, url: str, steps: int) -> list[str]:
        files = self.home / "agent"
        if not self.remembers_base:
            shutil.rmtree(files / "cache/verdicts", ignore_errors=True)
        # No registry is in reach, and the other program installs nothing either.
        files.mkdir(exist_ok=True)
        (files / "config.toml").write_text("[checks]\ninstall = false\n")
        self.environment |= {"AGENT_HOME": str(files), "AGENT_MODEL": "compat:scripted", "AGENT_BASE_URL": url}
        return ["task", TASK, "--test", TEST, "--yes", "--json", "--max-steps", str(max(steps, 50))]

    def finish_index(self) -> None:
        """A real model leaves the first run the time for this, and one that answers at once does not."""
        output(*self.program, "index", cwd=self.repository, env=self.environment)

    def edited_file(self, printed: str) -> str:
        outcome = json.loads(printed)
        if (outcome["status"], outcome["evidence"]) != ("verified", "red_to_green"):
            raise Failure(f"The run was not verified from red to green:\n{printed}")
        return git(self.repository, "show", f"{outcome['commit']}:{FILE}")


class Codex(Program):
    def five_steps(self) -> list[Call]:
        patch = f"*** Begin Patch\n*** Update File: {FILE}\n@@\n-{BUG}\n+{fresh_fix()}\n*** End Patch"
        commands = [
            ("rg -n DIWALI .", BUG),
            (f"cat {FILE}", "def calculate_discount"),
            (f"apply_patch <<'EOF'\n{patch}\nEOF", "Success"),
            (TEST, "\nOK"),
        ]
        return [Call("exec_command", {"cmd": command}, expect) for command, expect in commands]

    def set_up(self, url: str, steps: int) -> list[str]:
        files = self.home / "codex"
        files.mkdir(exist_ok=True)
        (files / "config.toml").write_text(CODEX_SETTINGS.format(url=url))
        self.environment["CODEX_HOME"] = str(files)
        return ["exec", "--strict-config", TASK]

    def edited_file(self, printed: str) -> str:
        return (self.repository / FILE).read_text()
