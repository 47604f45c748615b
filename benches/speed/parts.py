"""The measurements. Each gives a table."""

import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from .model import Call
from .programs import BUG, FILE, FIX, Agent, Codex, Run, edit, fresh_fix
from .repositories import git

Cell = str | float | None
# The most that we may take, as a share of Codex: first request, whole task, memory, bytes sent, cold first request.
TARGETS = {
    "tiny": (0.2, 0.45, 0.25, 0.3, 0.5),
    "django": (0.3, 0.7, 0.3, 0.6, 1.0),
    "large": (0.75, 1.25, 0.5, 0.6, 1.5),
}
SEARCH_TARGET = 1.5
MEMORY_RUNS = 3
# The query, whether it is a pattern, and a part of the answer.
QUERIES = [
    ("DIWALI", False, FILE),
    ("get_object_or_404", False, "shortcuts.py"),
    (r"class \w+Middleware\(", True, "middleware.py"),
    ("import", False, "import"),
]


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[list[Cell]]

    def markdown(self) -> str:
        rows = [self.columns, *([show(cell) for cell in row] for row in self.rows)]
        lines = [f"| {' | '.join(row)} |" for row in rows]
        return "\n".join([f"### {self.title}", "", lines[0], "|---" * len(self.columns) + "|", *lines[1:]])


def show(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"
    return "" if cell is None else str(cell)


def compared(label: str, ours: float, theirs: float, target: float | None) -> list[Cell]:
    ratio = ours / theirs
    return [label, ours, theirs, ratio, target, None if target is None else "yes" if ratio <= target else "no"]


def five_steps(name: str, agent: Agent, codex: Codex, runs: int) -> Table:
    def rounds(count: int, sample_memory: bool = False) -> list[list[Run]]:
        done: dict[Agent | Codex, list[Run]] = {agent: [], codex: []}
        for number in range(count):
            for program in reversed(done) if number % 2 else done:
                done[program].append(program.run(sample_memory=sample_memory))
        return list(done.values())

    cold = rounds(1)
    agent.finish_index()
    timed, sampled = rounds(runs), rounds(min(runs, MEMORY_RUNS), sample_memory=True)
    targets = TARGETS[name]
    measures = [
        ("First request, ms", timed, "first_request", 1e3, targets[0]),
        ("Whole task, ms", timed, "whole_task", 1e3, targets[1]),
        ("Peak memory, MB", sampled, "peak_bytes", 1e-6, targets[2]),
        ("The same by address space, MB", sampled, "peak_bytes_of_spaces", 1e-6, None),
        ("Sent, KB", timed, "bytes_sent", 1e-3, targets[3]),
        ("Cold first request, ms", cold, "first_request", 1e3, targets[4]),
        ("Cold whole task, ms", cold, "whole_task", 1e3, None),
    ]
    rows = []
    for label, sides, field, scale, target in measures:
        ours, theirs = (median(getattr(run, field) for run in side) * scale for side in sides)
        rows.append(compared(label, ours, theirs, target))
    files = len(git(agent.repository, "ls-files").splitlines())
    return Table(
        f"Five steps, {name} ({files:,} files)", ["Measure", "agent", "Codex CLI", "Ratio", "Target", "Met"], rows
    )


def long_script(steps: int) -> list[Call]:
    """Each round changes the tree, so that the run never counts as stuck."""
    script: list[Call] = []
    line = BUG
    while len(script) < steps:
        old, line = line, fresh_fix()
        script += [
            edit(old, line),
            Call("read_file", {"path": FILE}, expect=line),
            Call("search_code", {"query": FIX}, expect=line),
            Call("run_command", {"command": f"cat {FILE}"}, expect=line),
        ]
    return script[: steps - 1]


def long_run(agent: Agent, steps: int) -> Table:
    script = long_script(steps)
    run = agent.run(script)
    fifth = steps // 5
    timed = list(zip(script, run.step_seconds(), strict=True))

    def row(label: str, early: float, late: float) -> list[Cell]:
        return [label, early, late, late / early]

    rows = []
    for tool in dict.fromkeys(call.tool for call in script):
        parts = (timed[:fifth], timed[-fifth:])
        early, late = (median(seconds * 1e3 for call, seconds in part if call.tool == tool) for part in parts)
        rows.append(row(f"`{tool}`, ms", early, late))
    early, late = (median(step.size / 1e3 for step in part) for part in (run.steps[:fifth], run.steps[-fifth:]))
    rows.append(row("Request, KB", early, late))
    columns = ["Median step", f"First {fifth}", f"Last {fifth}", "Ratio"]
    return Table(f"A run of {steps} steps ({run.whole_task:.1f} s)", columns, rows)


def search_script() -> list[Call]:
    searches = [Call("search_code", {"query": query, "regex": regex}, expect) for query, regex, expect in QUERIES]
    # The tests come first, so that the searches do not share the cores with the baseline.
    return [Call("run_tests", {}), *searches, edit(BUG, fresh_fix())]


def search(agent: Agent, ripgrep: Path, runs: int) -> Table:
    def time_ripgrep(query: str, regex: bool) -> float:
        flags = ["--no-config", "--hidden", "--glob=!.git", "--smart-case", "--line-number", "--context=2"]
        command = [str(ripgrep), *flags, *([] if regex else ["--fixed-strings"]), query, "."]
        started = time.perf_counter()
        # Into a pipe: ripgrep stops at the first match when it writes to /dev/null.
        subprocess.run(command, cwd=agent.repository, env=agent.environment, stdout=subprocess.PIPE, check=True)
        return time.perf_counter() - started

    ours, theirs = [], []
    for _ in range(1 + runs):
        ours.append(agent.run(search_script()).step_seconds()[1:])
        theirs.append([time_ripgrep(query, regex) for query, regex, _ in QUERIES])
    rows = []
    for index, (query, _, _) in enumerate(QUERIES):
        tool, program = (median(run[index] for run in side[1:]) * 1e3 for side in (ours, theirs))
        rows.append(compared(f"`{query}`", tool, program, SEARCH_TARGET))
    return Table("Search in Django", ["Query", "`search_code`, ms", "ripgrep, ms", "Ratio", "Target", "Met"], rows)
