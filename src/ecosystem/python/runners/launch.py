"""Runs `-m MODULE` with the hooks, in an interpreter that PYTHONPATH may not reach.

`--as-program MODULE` runs it as its own program would, which cannot import from the current folder.
"""

import os
import runpy
import sys

here = os.path.dirname(os.path.abspath(__file__))
# Where `-m` puts the current folder, a script gets its own.
if not sys.flags.isolated and not getattr(sys.flags, "safe_path", False):
    del sys.path[0]
    first = [os.getcwd()] if sys.argv[1] == "-m" else []
else:
    first = []
os.environ["AGENT_REPORTS"] = os.path.dirname(os.path.dirname(here))
if not any(hasattr(finder, "runners_to_patch") for finder in sys.meta_path):
    hook = {"__name__": "hook", "__file__": os.path.join(here, "sitecustomize.py")}
    with open(hook["__file__"], encoding="utf-8") as source:
        exec(source.read(), hook)  # noqa: S102
    # For the workers of a parallel run.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [here, os.environ.get("PYTHONPATH")]))
sys.path[:0] = first
module = sys.argv[2]
del sys.argv[:2]
# What the interpreter itself calls for `-m`.
runpy._run_module_as_main(module)
