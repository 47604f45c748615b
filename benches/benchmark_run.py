"""What the commands for the public benchmarks share: their flags, the file of results, and the summary."""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

# As the agent's own.
USAGE_ERROR = 2
OUTAGE = 6
INTERRUPTED = 130

Json = dict[str, Any]


@dataclass(frozen=True)
class Run:
    dataset: str
    model: str
    out: Path
    agent: Path
    shard: int
    shards: int
    jobs: int
    only: list[str]
    flags: list[str]

    @property
    def logs(self) -> Path:
        return self.out.with_name(f"{self.out.stem}-logs")

    def results(self) -> Json:
        try:
            results = json.loads(self.out.read_bytes())
        except (OSError, ValueError) as error:
            refuse(f"cannot read results from {self.out}: {error}", "give --out a new file")
        if not isinstance(results, dict) or not {"arm", "planned", "tasks"} <= results.keys():
            refuse(f"{self.out} holds no results", "give --out a new file")
        return results

    def selected(self, ids: list[str]) -> list[str]:
        """Over all shards, in the order in which `agent eval` shares them out."""
        unknown = sorted(set(self.only) - set(ids))
        if unknown:
            refuse(f"{self.dataset} has no task {unknown[0]}", f"its ids are like {', '.join(ids[:3])}")
        if not ids:
            refuse(f"{self.dataset} holds no tasks", "name another data set")
        return sorted(set(self.only or ids))

    def summarise(self) -> int:
        """The tasks of other shards are missing here, and that is no error."""
        call([self.agent, "eval", "merge", self.out, "--out", self.out], accepted=(0, OUTAGE))
        results = self.results()
        if results["errors"] or results["grader_errors"]:
            print("The same command goes on with what is left.", file=sys.stderr)
            return OUTAGE
        return 0


def refuse(cause: str, hint: str) -> NoReturn:
    print(f"error: {cause}\nhint: {hint}", file=sys.stderr)
    sys.exit(USAGE_ERROR)


def call(words: list[str | Path], accepted: tuple[int, ...] = (0,), **options: Any) -> None:
    """A program that fails has said why. After Ctrl-C it gets the time to remove its containers."""
    interrupts: list[int] = []
    usual = signal.signal(signal.SIGINT, lambda number, _: interrupts.append(number))
    code = subprocess.run(words, check=False, **options).returncode
    signal.signal(signal.SIGINT, usual)
    if interrupts or code not in accepted:
        sys.exit(INTERRUPTED if interrupts else code)


def common_parser(description: str | None, dataset: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description,
        epilog="What follows -- goes to the agent, as in: -- --max-steps 100 --max-cost 2",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("dataset", help=dataset)
    parser.add_argument("--model", metavar="PROVIDER:NAME", default=os.environ.get("AGENT_MODEL"))
    parser.add_argument("--out", metavar="FILE", type=Path, required=True, help="keeps the results, to go on from")
    parser.add_argument("--agent", metavar="FILE", default="agent", help="the binary (default: the one on PATH)")
    parser.add_argument("--shard", metavar="I/N", default="1/1", help="run only the Ith of N equal shares")
    parser.add_argument("--jobs", metavar="N", type=int, default=1, help="run N tasks at a time")
    parser.add_argument("--only", metavar="ID", action="append", default=[], help="run only this task; may be repeated")
    return parser


def parse(parser: argparse.ArgumentParser) -> tuple[Run, argparse.Namespace]:
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    given = parser.parse_args(words[:end])
    shard = re.fullmatch(r"(\d+)/(\d+)", given.shard)
    if not shard or not 1 <= int(shard[1]) <= int(shard[2]):
        refuse(f"--shard is {given.shard}", "give I/N with I from 1 to N, such as 2/4")
    if given.jobs < 1:
        refuse(f"--jobs is {given.jobs}", "give 1 or more")
    if ":" not in (given.model or ""):
        refuse("no model is named in full", "give --model PROVIDER:NAME")
    agent = shutil.which(given.agent)
    if not agent:
        refuse(f"there is no program {given.agent}", "run `cargo install --locked --path .`, or name it with --agent")
    run = Run(
        dataset=given.dataset,
        model=given.model,
        out=given.out.absolute(),
        agent=Path(agent).absolute(),
        shard=int(shard[1]),
        shards=int(shard[2]),
        jobs=given.jobs,
        only=given.only,
        flags=words[end + 1 :],
    )
    try:
        run.logs.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        refuse(f"cannot create {run.logs}: {error}", "give --out a file in a folder of your own")
    return run, given
