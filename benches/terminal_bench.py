#!/usr/bin/env -S uv run --script
# /// script
# requires-python = ">=3.12"
# dependencies = ["harbor==0.26.0"]
# ///
"""From a Harbor data set such as Terminal-Bench, through Harbor and its verifiers, to a solve rate and a cost.

uv run benches/terminal_bench.py terminal-bench@2.0 --model PROVIDER:NAME --out terminal.json --jobs 4
"""

import asyncio
import json
import os
import shlex
import subprocess
import sys
import uuid
from pathlib import Path
from typing import Any

from benchmark_run import INTERRUPTED, Json, Run, common_parser, parse, refuse
from harbor.environments.factory import EnvironmentFactory  # type: ignore[import-not-found]
from harbor.job import Job  # type: ignore[import-not-found]
from harbor.models.job.config import DatasetConfig, JobConfig  # type: ignore[import-not-found]
from harbor.models.trial.config import AgentConfig, EnvironmentConfig  # type: ignore[import-not-found]
from harbor_agent import missing_key

RESULTS_VERSION = 1


async def load(name: str) -> dict[str, Any]:
    """Harbor's tasks by name. `name` means what it does to `harbor run --dataset` or `--path`."""
    title, _, version = name.partition("@")
    if Path(name).is_dir():
        dataset = DatasetConfig(path=Path(name))
    elif "/" in title:
        dataset = DatasetConfig(name=title, ref=version or "latest")
    else:
        dataset = DatasetConfig(name=title, version=version or None)
    try:
        return {task.get_task_id().get_name(): task for task in await dataset.get_task_configs()}
    except Exception as error:  # noqa: BLE001 - each source has errors of its own
        refuse(f"cannot load {name}: {error}", "name a data set of Harbor's, or a folder of its tasks")


def begin(run: Run, ids: list[str], settings: str) -> Json:
    """The results so far, in the format of `agent eval --out`."""
    version = subprocess.run([run.agent, "--version"], check=True, capture_output=True, text=True).stdout.split()[-1]
    arm = {"benchmark": run.dataset, "model": run.model, "agent_version": version}
    arm |= {"flags": shlex.join(run.flags), "settings": settings}
    results: Json = run.results() if run.out.exists() else {"arm": arm, "planned": [], "tasks": []}
    different = [name for name in arm if results["arm"].get(name) != arm[name]]
    if different:
        refuse(
            f"{run.out} differs in its {' and '.join(different)}", "repeat the first command, or give --out a new file"
        )
    planned = sorted({*results["planned"], *ids})
    return {"version": RESULTS_VERSION, "arm": arm, "planned": planned, "tasks": results["tasks"]}


def save(run: Run, results: Json) -> None:
    partial = run.logs / "results.partial"
    partial.write_text(json.dumps(results, indent=2) + "\n")
    partial.replace(run.out)


def record_of(trial: Any) -> Json:
    """A trial is an error, to be run again, only if the agent did not have its whole turn."""
    outcome = (trial.agent_result and trial.agent_result.metadata) or {}
    fault = trial.exception_info
    is_timed_out = fault is not None and fault.exception_type == "AgentTimeoutError"
    status = "failed" if is_timed_out else outcome.get("status", "error")
    # Ctrl-C may also come while the verifier runs.
    if status == "interrupted" or (fault and fault.exception_type == "CancelledError"):
        status = "error"
    passed = status != "error" and trial.reward_valid and trial.verifier_result.rewards.get("reward", 0) >= 1
    why = f"{fault.exception_type}: {fault.exception_message}" if fault else "the verifier did not pass it"
    timing = trial.agent_execution
    return {
        "id": trial.task_id.get_name(),
        "digest": trial.task_checksum,
        "passed": passed,
        "status": status,
        "steps": outcome.get("steps", 0),
        "usage": outcome.get("usage", {}),
        "seconds": (timing.finished_at - timing.started_at).total_seconds() if timing and timing.finished_at else 0,
        "run": trial.trial_name,
        "why": None if passed else why,
        "grader_failed": status != "error" and not trial.reward_valid,
    }


def lost_usage(earlier: Json) -> Json | None:
    """What a task's stopped runs have spent. One unknown price makes the cost unknown."""
    spent = [usage for usage in (earlier.get("lost_usage"), earlier["steps"] and earlier["usage"]) if usage]
    if len(spent) < 2:
        return next(iter(spent), None)
    first, last = spent
    return {key: None if None in (value, last.get(key)) else value + last[key] for key, value in first.items()}


def environment_of(name: str) -> Any:
    try:
        environment = EnvironmentConfig(import_path=name) if ":" in name else EnvironmentConfig(type=name)
    except ValueError:
        refuse(f"Harbor has no environment {name}", "give docker, or another that `harbor run --env` takes")
    EnvironmentFactory.run_preflight(type=environment.type, import_path=environment.import_path)
    return environment


async def evaluate(run: Run, environment: str, settings: str) -> None:
    tasks = await load(run.dataset)
    ids = run.selected(list(tasks))
    results = begin(run, ids, settings)
    records = {record["id"]: record for record in results["tasks"]}
    share = ids[run.shard - 1 :: run.shards]
    remaining = [tasks[name] for name in share if name not in records or records[name]["status"] == "error"]
    save(run, results)
    if not remaining:
        return

    async def keep(event: Any) -> None:
        record = record_of(event.result)
        if record["id"] in records:
            record["lost_usage"] = lost_usage(records[record["id"]])
        records[record["id"]] = record
        save(run, results | {"tasks": [records[name] for name in sorted(records)]})
        word = "error" if record["status"] == "error" else "pass" if record["passed"] else "fail"
        print(f"{word:<8} {record['id']}" + (f": {record['why']!r:.400}" if record["why"] else ""), file=sys.stderr)

    agent = AgentConfig(
        import_path="harbor_agent:Agent",
        model_name=run.model.replace(":", "/", 1),
        kwargs={"binary": str(run.agent), "flags": shlex.join(run.flags), "settings": settings},
    )
    config = JobConfig(
        jobs_dir=run.logs,
        job_name=f"job-{uuid.uuid4().hex[:8]}",
        tasks=remaining,
        agents=[agent],
        environment=environment_of(environment),
        n_concurrent_trials=run.jobs,
        quiet=True,
    )
    job = await Job.create(config)
    await job.on_trial_ended(keep).run()


def main() -> int:
    parser = common_parser(__doc__, "a data set of Harbor's, such as terminal-bench@2.0, or a folder of tasks")
    parser.add_argument("--env", default="docker", help="Harbor's environment, by name or as MODULE:CLASS")
    parser.add_argument("--prices", metavar="FILE", type=Path, help="TOML with the [models] tables of config.toml")
    run, given = parse(parser)
    if key := missing_key(run.model):
        refuse(f"{key} is not set", "export it, since your config.toml is not read in the container")
    try:
        settings = given.prices.read_text() if given.prices else ""
    except (OSError, ValueError) as error:
        refuse(f"cannot read {given.prices}: {error}", "give --prices a TOML file")
    os.environ.setdefault("HARBOR_TELEMETRY", "0")
    try:
        asyncio.run(evaluate(run, given.env, settings))
    except KeyboardInterrupt:
        return INTERRUPTED
    return run.summarise()


if __name__ == "__main__":
    sys.exit(main())
