"""Hooks into a test runner when it is imported. Every Python process loads this file, so it imports little."""

import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
OURS = ("agent_report", "agent_pytest", "agent_unittest")
RUNNERS = ("unittest", "django.test.runner", "_pytest.config")


def patch(module: "types.ModuleType") -> None:  # noqa: F821
    if module.__name__ == "_pytest.config":
        # Unlike `-p`, this cannot fail in a process that does not find the plug-in.
        module.default_plugins += ("agent_pytest",)
    elif module.__name__ == "unittest":
        __import__("agent_unittest").patch_unittest()
    else:
        __import__("agent_unittest").patch_django(module.DiscoverRunner)


class Finder:
    def __init__(self) -> None:
        self.runners_to_patch = set(RUNNERS)

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name in OURS:
            from importlib.machinery import PathFinder

            return PathFinder.find_spec(name, [HERE])
        if name not in self.runners_to_patch:
            return None
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        self.runners_to_patch.remove(name)
        spec = next(filter(None, (finder.find_spec(name, path) for finder in others)), None)
        self.runners_to_patch.add(name)
        # A project's own `unittest.py` is no runner.
        if spec is None or (name == "unittest" and not spec.submodule_search_locations):
            return spec
        execute = spec.loader.exec_module

        def execute_and_patch(module: "types.ModuleType") -> None:  # noqa: F821
            execute(module)
            if module.__name__ == name:
                patch(module)

        spec.loader.exec_module = execute_and_patch
        return spec


if os.environ.get("AGENT_REPORTS") == os.path.dirname(os.path.dirname(HERE)) and sys.hexversion >= 0x03080000:
    sys.meta_path.insert(0, Finder())

# This module stands before the installation's own, which still has to run.
sys.path[:] = [path for path in sys.path if path != HERE]
if __name__ == "sitecustomize":
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this
