"""One task at a usual size and at ten times that, for each thing that can be many."""

import os
import random
import shutil
import string
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .model import Call
from .parts import Cell, Table, long_script
from .programs import BUG, Agent, edit, fresh_fix
from .repositories import git, with_shop
from .system import Failure

TOO_MANY_FILES = 50_002
TESTS = """
class {name}(unittest.TestCase):
    pass


for number in range({count}):
    setattr({name}, f"test_{{number}}", lambda self: self.assertEqual(__import__("discount_calculator").DIWALI_DISCOUNT_RATE, 0.1))
"""

Arrange = Callable[[Agent, int], list[Call]]


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int


def commit(repository: Path) -> None:
    git(repository, "add", "--all")
    git(repository, "commit", "--quiet", "--message=Grow")


def with_tests(agent: Agent, count: int) -> list[Call]:
    """All fail on the base, and the change adds a tenth as many."""
    with (agent.repository / "test_suite.py").open("a") as suite:
        suite.write(TESTS.format(name="Many", count=count))
    commit(agent.repository)
    more = TESTS.format(name="More", count=count // 10)
    return [edit(BUG, fresh_fix()), Call("run_command", {"command": f"cat >> test_suite.py <<'EOF'\n{more}EOF"})]


def with_changed_files(agent: Agent, count: int) -> list[Call]:
    """A third are edited, a third are deleted and a third are new."""
    for folder in ("edited", "deleted"):
        (agent.repository / folder).mkdir()
        for number in range(count // 3):
            (agent.repository / folder / f"m{number}.py").write_text(f"{folder} = {number}\n")
    commit(agent.repository)
    add = f"mkdir new; for n in $(seq {count // 3}); do echo new = $n > new/m$n.py; done"
    command = f"sed -i s/edited/changed/ edited/*; find deleted -type f -delete; {add}"
    return [edit(BUG, fresh_fix()), Call("run_command", {"command": command}, expect="Changed: ")]


def with_steps(_: Agent, count: int) -> list[Call]:
    return long_script(count)


def with_stored_runs(agent: Agent, count: int) -> list[Call]:
    agent.run()
    (first,) = (agent.home / "agent/runs").iterdir()
    for number in range(count):
        shutil.copytree(first, first.with_name(f"{first.name[:-5]}{number:05}"), dirs_exist_ok=True)
    return agent.five_steps()


def with_secrets(agent: Agent, count: int) -> list[Call]:
    rng = random.Random(1)
    values = ("".join(rng.choices(string.ascii_letters + string.digits, k=32)) for _ in range(count))
    (agent.repository / "secrets.env").write_text("".join(f"TOKEN_{n}={value}\n" for n, value in enumerate(values)))
    commit(agent.repository)
    return agent.five_steps()


KINDS: list[tuple[str, int, Arrange]] = [
    ("Tests", 2000, with_tests),
    ("Changed files", 1500, with_changed_files),
    ("Steps", 200, with_steps),
    ("Stored runs", 500, with_stored_runs),
    ("Known secrets", 1000, with_secrets),
]


def without_timed_work(repository: Path) -> None:
    """Taking hunks back goes on until its time is up, whatever the size."""
    (repository / "agent.toml").write_text("[checks]\nunpinned_budget = 0\n")


def new_agent(program: list[str], folder: Path) -> Agent:
    shutil.rmtree(folder, ignore_errors=True)
    return Agent(program, with_shop(folder / "shop", without_timed_work), folder / "home")


def cost_of_listing(agent: Agent) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen(
        [*agent.program, "runs"], cwd=agent.repository, env=agent.environment, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise Failure("`agent runs` failed.")
    return Cost(time.perf_counter() - started, usage.ru_maxrss * 1024)


def row(label: str, usual: int, small: Cost, large: Cost) -> list[Cell]:
    times = [small.seconds, large.seconds, large.seconds / small.seconds]
    return [label, f"{usual:,}", *times, small.peak_bytes / 1e6, large.peak_bytes / 1e6]


def tenfold(program: list[str], folder: Path) -> Table:
    rows = []
    for label, usual, arrange in KINDS:
        tasks, listings = [], []
        for count in (usual, 10 * usual):
            agent = new_agent(program, folder)
            run = agent.run(arrange(agent, count), sample_memory=True)
            tasks.append(Cost(run.whole_task, run.peak_bytes))
            listings.append(cost_of_listing(agent))
        rows.append(row(label, usual, *tasks))
        if arrange is with_stored_runs:
            rows.append(row("The same, for `agent runs`", usual, *listings))
    columns = ["Many", "Usual", "Seconds", "At ten times", "Ratio", "MB", "At ten times"]
    return Table(
        f"Ten times the size (a refusal of {TOO_MANY_FILES:,} files: {refusal(program, folder):.1f} s)", columns, rows
    )


def refusal(program: list[str], folder: Path) -> float:
    """The files are made in one step and moved into the checkout in the next, which alone is timed."""
    make = f"mkdir -p __pycache__/many && cd __pycache__/many && seq {TOO_MANY_FILES} | xargs touch"
    move = Call("run_command", {"command": "mv __pycache__/many many"}, expect="the limit is")
    script = [Call("run_command", {"command": make}), move, edit(BUG, fresh_fix())]
    return new_agent(program, folder).run(script).step_seconds()[1]
