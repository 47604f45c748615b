"""Shows that the checks can fail: spoils each logged request in every way below, and prints what was not noticed.

spoil.py LOG
"""

import importlib
import json
import sys
from pathlib import Path

from strict import Mismatch

# What these hold is the tool's own business: its schema, its arguments or its result.
FREE_FORM = {"parameters", "parametersJsonSchema", "input_schema", "arguments", "args", "response"}


def spoiled(value, path="body"):
    """Each object with a field too many, and each text replaced by a number."""
    if isinstance(value, str):
        yield path, 7
    elif isinstance(value, list):
        for index, item in enumerate(value):
            for place, bad in spoiled(item, f"{path}[{index}]"):
                yield place, [*value[:index], bad, *value[index + 1 :]]
    elif isinstance(value, dict):
        yield f"{path}.surplus", {**value, "surplus": True}
        for name, item in value.items():
            if name not in FREE_FORM and (value.get("type"), name) != ("tool_use", "input"):
                for place, bad in spoiled(item, f"{path}.{name}"):
                    yield place, {**value, name: bad}


def main():
    entries = map(json.loads, Path(sys.argv[1]).read_text().splitlines())
    longest = {entry["provider"]: entry["body"] for entry in entries if "kept" in entry}
    caught, missed = 0, []
    for provider, body in longest.items():
        wire = importlib.import_module(f"wires.{provider}")
        for place, bad in [("empty", {}), *spoiled(body)]:
            try:
                wire.check_request(bad)
                missed.append(f"{provider}: {place}")
            except Mismatch:
                caught += 1
    print(json.dumps({"caught": caught, "missed": missed}))


if __name__ == "__main__":
    main()
