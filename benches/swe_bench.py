#!/usr/bin/env -S uv run --script
# /// script
# requires-python = ">=3.12"
# dependencies = ["swebench==5.0.2"]
# ///
"""From a SWE-bench data set, through `agent eval` and the official harness, to a solve rate and a cost.

uv run benches/swe_bench.py verified --model PROVIDER:NAME --out verified.json --jobs 4
"""

import hashlib
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import docker  # type: ignore[import-not-found, import-untyped, unused-ignore]
from benchmark_run import OUTAGE, Json, Run, call, common_parser, parse, refuse
from swebench.cli._datasets import resolve_dataset  # type: ignore[import-not-found]
from swebench.harness.utils import load_swebench_dataset, make_test_spec  # type: ignore[import-not-found]

# The other fields hold the answer and the hidden tests.
FOR_THE_AGENT = ["instance_id", "repo", "base_commit", "problem_statement", "image"]


def load(name: str, split: str) -> dict[str, Json]:
    try:
        instances = load_swebench_dataset(resolve_dataset(name), split)
    except Exception as error:  # noqa: BLE001 - each source has errors of its own
        refuse(f"cannot load {name}: {error}", "name lite, verified, full, a data set on Hugging Face, or a file")
    for instance in instances:
        try:
            make_test_spec(instance)
        except KeyError as field:
            cause = f"the harness cannot grade {instance['instance_id']}, which has no {field}"
            refuse(cause, "take the data set from the SWE-bench organisation, since older copies lack that")
    return {instance["instance_id"]: instance for instance in instances}


def require_engine() -> None:
    """So that no token is spent on patches that cannot be graded."""
    try:
        docker.from_env().ping()
    except docker.errors.DockerException as error:
        refuse(f"the harness cannot reach Docker: {error}", "start the engine, or set DOCKER_HOST")


def as_lines(values: list[Json]) -> str:
    """In ASCII, since the harness also ends a line at U+2028."""
    return "".join(json.dumps(value, default=str) + "\n" for value in values)


def grade(run: Run, instances: dict[str, Json], ids: list[str]) -> None:
    """Has the harness grade those of `ids` that have a prediction and no verdict."""
    tasks = run.results()["tasks"]
    ungraded = {task["id"] for task in tasks if task["passed"] is None or task.get("grader_failed")} & set(ids)
    lines = (run.logs / "predictions.jsonl").read_bytes().splitlines()
    predictions = [line for line in map(json.loads, lines) if line["instance_id"] in ungraded]
    # The harness crashes when it gets none.
    if not predictions:
        return
    files = {
        "predictions.jsonl": as_lines(predictions),
        "instances.jsonl": as_lines([instances[line["instance_id"]] for line in predictions]),
    }
    # It remembers verdicts by run id, whatever the patch, so other patches must get another id.
    run_id = "agent-" + hashlib.sha256("".join(files.values()).encode()).hexdigest()[:12]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in files.items():
            (folder / file).write_text(text)
        harness: list[str | Path] = [sys.executable, "-X", "utf8", "-m", "swebench.harness.run_evaluation"]
        harness += ["--dataset_name", folder / "instances.jsonl", "--predictions_path", folder / "predictions.jsonl"]
        harness += ["--run_id", run_id, "--max_workers", str(run.jobs)]
        call(harness, cwd=run.logs, stdout=sys.stderr)
    report = run.logs / f"{predictions[0]['model_name_or_path'].replace('/', '__')}.{run_id}.json"
    merge: list[str | Path] = [run.agent, "eval", "merge", run.out, "--grades", report, "--out", run.out]
    call(merge, accepted=(0, OUTAGE), stdout=subprocess.DEVNULL)


def remove_images(images: list[str]) -> None:
    """One that was never pulled, as after a resume, is no fault."""
    subprocess.run(["docker", "rmi", "--", *images], check=False, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def main() -> int:
    parser = common_parser(__doc__, "lite, verified, full, a data set on Hugging Face, or a file of instances")
    parser.add_argument("--split", default="test")
    parser.add_argument("--remove-images", action="store_true", help="work in batches, and remove each one's images")
    run, given = parse(parser)
    instances = load(run.dataset, given.split)
    ids = run.selected(list(instances))
    require_engine()
    suite = run.logs / "instances.jsonl"
    suite.write_text(as_lines([{field: instances[name].get(field) for field in FOR_THE_AGENT} for name in ids]))

    # A batch is a shard of this shard.
    batches = math.ceil(len(ids) / (run.shards * run.jobs * 2)) if given.remove_images else 1
    shares = run.shards * batches
    for share in range(run.shard, shares + 1, run.shards):
        evaluate: list[str | Path] = [run.agent, "eval", suite, "--model", run.model, "--shard", f"{share}/{shares}"]
        evaluate += ["--jobs", str(run.jobs), "--out", run.out, "--predictions", run.logs / "predictions.jsonl"]
        call([*evaluate, *run.flags], accepted=(0, OUTAGE), stdout=subprocess.DEVNULL)
        batch = ids[share - 1 :: shares]
        grade(run, instances, batch)
        if given.remove_images and batch:
            remove_images([instances[name]["image"] for name in batch])
    return run.summarise()


if __name__ == "__main__":
    sys.exit(main())
