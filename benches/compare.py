#!/usr/bin/env python3
"""Runs the agent beside Codex CLI and ripgrep, with a scripted model. docs/performance.md gives the method."""

import argparse
import fcntl
import json
import os
import shlex
import shutil
import sys
from dataclasses import asdict
from pathlib import Path

from speed import parts, repositories, scale, system
from speed.programs import Agent, Codex
from speed.system import Failure

PARTS = ["tiny", "django", "large", "steps", "search", "scale"]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "agent-bench"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--agent", required=True, type=Path, metavar="BINARY", help="a release build")
    add("--only", default=",".join(PARTS), metavar="PARTS", help="default: %(default)s")
    add("--runs", type=int, default=9, metavar="N", help="timed runs after the cold one (default: %(default)s)")
    add("--json", action="store_true", help="print JSON, not Markdown")
    add("--factor", type=int, default=10, metavar="N", help="Djangos in `large` (default: %(default)s)")
    add("--steps", type=int, default=500, metavar="N", help="the length of `steps` (default: %(default)s)")
    add("--remembered-base", action="store_true", help="let the agent reuse the last run's baseline")
    add("--cache", type=Path, default=CACHE, metavar="FOLDER", help="default: %(default)s")
    add("--prepare", action="store_true", help="only make the repositories, and print a command to profile each part")
    add("--once", action="store_true", help="run the agent alone, once, with the caches that its last run left")
    add("--wrap", default="", metavar="COMMAND", help="with --once, run the agent under this, such as a profiler")
    # Set on the restart inside the namespaces, where nothing can be installed.
    add("--tools", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    options.only = list(dict.fromkeys(options.only.split(",")))
    options.agent, options.cache = options.agent.resolve(), options.cache.resolve()
    if unknown := [name for name in options.only if name not in PARTS]:
        parser.error(f"there is no part {unknown[0]!r}: choose from {', '.join(PARTS)}")
    if options.runs < 1 or options.factor < 1 or options.steps < 20:
        parser.error("--runs and --factor must be at least 1, and --steps at least 20")
    if options.wrap and not options.once:
        parser.error("--wrap needs --once")
    if not (options.agent.is_file() and os.access(options.agent, os.X_OK)):
        parser.error(f"{options.agent} is not a program: build it with `cargo build --release`")
    return options


def repository_for(part: str, options: argparse.Namespace) -> Path:
    if part == "large":
        return repositories.large(options.cache, options.factor)
    return repositories.django(options.cache) if part in ("django", "search") else repositories.tiny(options.cache)


def agent_for(part: str, options: argparse.Namespace) -> Agent:
    program = [*shlex.split(options.wrap), str(options.agent)]
    agent = Agent(program, repository_for(part, options), options.cache / "homes" / part / "agent")
    agent.remembers_base = options.remembered_base
    return agent


def tool(name: str, options: argparse.Namespace) -> Path:
    return Path(shutil.which(name, path=f"{options.tools}{os.pathsep}{os.environ['PATH']}") or name)


def measure(part: str, options: argparse.Namespace) -> parts.Table:
    print(f"Measuring {part}", file=sys.stderr)
    homes = options.cache / "homes" / part
    shutil.rmtree(homes, ignore_errors=True)
    if part == "scale":
        return scale.tenfold([str(options.agent)], homes)
    agent = agent_for(part, options)
    if part == "steps":
        return parts.long_run(agent, options.steps)
    if part == "search":
        return parts.search(agent, tool("rg", options), options.runs)
    codex = Codex([str(tool("codex", options))], agent.repository, homes / "codex")
    return parts.five_steps(part, agent, codex, options.runs)


def report(options: argparse.Namespace) -> None:
    environment = {"PATH": os.environ["PATH"], "HOME": str(options.cache)}
    programs = [options.agent, tool("codex", options), tool("rg", options)]
    versions = [system.output(program, "--version", env=environment).splitlines()[0] for program in programs]
    setting = {
        "hardware": system.hardware(),
        "load": f"{os.getloadavg()[0]:.1f}",
        "versions": ", ".join([*versions, f"Django {repositories.DJANGO}", f"Python {sys.version.split()[0]}"]),
        "runs": options.runs,
        "baseline": "remembered" if options.remembered_base else "run each time",
    }
    if options.json:
        print(json.dumps(setting | {"parts": {part: asdict(measure(part, options)) for part in options.only}}))
        return
    print("\n".join(f"- {name.capitalize()}: {value}" for name, value in setting.items()), flush=True)
    for part in options.only:
        print(f"\n{measure(part, options).markdown()}", flush=True)


def run_once(part: str, options: argparse.Namespace) -> None:
    scripts = {"steps": parts.long_script(options.steps), "search": parts.search_script()}
    run = agent_for(part, options).run(scripts.get(part))
    steps = " ".join(f"{seconds * 1e3:.0f}" for seconds in run.step_seconds())
    print(f"{part}: first request {run.first_request * 1e3:.0f}, steps {steps}, whole {run.whole_task * 1e3:.0f} ms")


def print_profiling_command(part: str, options: argparse.Namespace) -> None:
    command = [sys.executable, str(Path(__file__).resolve()), f"--agent={options.agent}", f"--cache={options.cache}"]
    command += {"large": [f"--factor={options.factor}"], "steps": [f"--steps={options.steps}"]}.get(part, [])
    profiler = shlex.join(["perf", "record", "-g", "-o", str(options.cache / "perf.data"), "--"])
    print(f"# {repository_for(part, options)}")
    print(shlex.join([*command, f"--only={part}", "--once", "--wrap", profiler]))


def main() -> None:
    options = parse_options()
    options.cache.mkdir(parents=True, exist_ok=True)
    with (options.cache / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Failure(f"Another benchmark is using {options.cache}. Wait for it to end.") from None
        if options.tools is None:
            tools = system.output("bash", repositories.ROOT / ".ci/tools", "codex", "ripgrep")
            for part in options.only:
                repository_for(part, options)
                if options.prepare:
                    print_profiling_command(part, options)
            if not options.prepare:
                system.restart_isolated([*sys.argv, f"--tools={tools}"])
            return
        system.start_loopback()
        if options.once:
            for part in options.only:
                run_once(part, options)
        else:
            report(options)


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"error: {failure}")
