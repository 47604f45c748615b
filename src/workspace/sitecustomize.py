"""Makes editable installs of the user's checkout import from a private one."""

import os
import sys


def is_inside(path, folder):
    return (path + os.sep).startswith(folder + os.sep)


def listed_paths():
    for folder in [path for path in sys.path if path.endswith("-packages") and os.path.isdir(path)]:
        for name in sorted(name for name in os.listdir(folder) if name.endswith(".pth")):
            with open(os.path.join(folder, name), "rb") as listing:
                for line in listing.read().splitlines():
                    if line.startswith(b"/"):
                        yield os.fsdecode(line.rstrip())


def shadowed_sources(ours):
    """The project's source folders whose packages are also installed as a copy."""
    installed = [path for path in sys.path if path.endswith("-packages") and os.path.isdir(path)]
    for folder in (os.path.join(ours, "src"), ours):
        for name in os.listdir(folder) if os.path.isdir(folder) else ():
            if name.startswith("test") or not os.path.isfile(os.path.join(folder, name, "__init__.py")):
                continue
            if any(os.path.isfile(os.path.join(path, name, "__init__.py")) for path in installed):
                yield folder
                break


def redirect(theirs, ours, added, has_setup):
    # The interpreter may itself live in the user's checkout, and keeps its own libraries.
    prefixes = [os.path.realpath(prefix) for prefix in (sys.prefix, sys.exec_prefix, os.path.dirname(os.__file__))]
    settled = [os.path.dirname(ours)] + [prefix for prefix in prefixes if is_inside(prefix, theirs)]

    def moved(path):
        real = os.path.realpath(path)
        if is_inside(real, theirs) and not any(is_inside(real, folder) for folder in settled):
            return ours + real[len(theirs) :]
        return path

    sys.path[:] = [moved(path) for path in sys.path]
    # Python drops a path that it cannot see, and the sandbox hides the user's checkout.
    sys.path.extend(moved(path) for path in listed_paths() if moved(path) != path and moved(path) not in sys.path)
    # A copy that set-up installs is made afresh for each tree, and may hold what was compiled.
    if not has_setup:
        sys.path[1:1] = shadowed_sources(ours)
    if os.path.isdir(added):
        sys.path.insert(1, added)
    for name, module in list(sys.modules.items()):
        tables = []
        if name.startswith("__editable__"):
            tables = [getattr(module, "MAPPING", {}), getattr(module, "NAMESPACES", {})]
        elif name == "editables.redirector":
            tables = [getattr(module.RedirectingFinder, "_redirections", {})]
        for table in tables:
            for package, place in list(table.items()):
                table[package] = [moved(path) for path in place] if isinstance(place, list) else moved(place)


def run_the_shadowed_hook():
    this = sys.modules.pop(__name__)
    sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this
