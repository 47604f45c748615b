"""Makes Python import what a fresh install of a private checkout would, whatever the user has installed.

It runs in every Python that a command starts, so it imports little, and its annotations suit old versions.
"""

import os
import sys

# No module of the project may stand in for one of these.
sys.path.insert(0, os.path.dirname(__file__))
from agent_installed import Installed, lines_of, names_in, normalised


def is_inside(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def redirect_editable_installs(theirs: str, ours: str, sites: "list[str]") -> None:
    # The interpreter may itself live in the user's checkout, and keeps its own libraries.
    prefixes = [os.path.realpath(prefix) for prefix in (sys.prefix, sys.exec_prefix, os.path.dirname(os.__file__))]
    settled = [os.path.dirname(ours)] + [prefix for prefix in prefixes if is_inside(prefix, theirs)]

    def moved(path: str) -> str:
        real = os.path.realpath(path)
        if is_inside(real, theirs) and not any(is_inside(real, folder) for folder in settled):
            return ours + real[len(theirs) :]
        return path

    sys.path[:] = [moved(path) for path in sys.path]
    # Python drops a path that it cannot see, and the sandbox hides the user's checkout.
    for listing in [os.path.join(site, name) for site in sites for name in names_in(site) if name.endswith(".pth")]:
        for path in [line.rstrip() for line in lines_of(listing) if line.startswith("/")]:
            if moved(path) != path and moved(path) not in sys.path:
                sys.path.append(moved(path))
    for name, module in list(sys.modules.items()):
        tables = []
        if name.startswith("__editable__"):
            tables = [getattr(module, "MAPPING", {}), getattr(module, "NAMESPACES", {})]
        elif name == "editables.redirector":
            tables = [getattr(module.RedirectingFinder, "_redirections", {})]
        for table in tables:
            for package, place in list(table.items()):
                table[package] = [moved(path) for path in place] if isinstance(place, list) else moved(place)


def run_the_shadowed_hook() -> None:
    this = sys.modules.pop(__name__)
    sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
    # A command that sets PYTHONPATH has put this hook back on it, and not the one that makes runners report.
    if "AGENT_REPORTS" in os.environ:
        runner_hook = os.path.join(os.environ["AGENT_REPORTS"], "hooks", "python")
        if os.path.isdir(runner_hook) and runner_hook not in sys.path:
            sys.path.insert(0, runner_hook)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this


def start(
    theirs: str,
    ours: str,
    added: str,
    name: str,
    dropped: "list[str]",
    kept: "list[str]",
    set_up_times: "list[list[float]]",
) -> None:
    sites = [path for path in sys.path if path.endswith("-packages")]
    redirect_editable_installs(theirs, ours, sites)
    if os.path.isdir(added):
        sys.path.insert(1, added)
        sites.append(added)

    # What set-up installs is made afresh for each tree, and may hold what was compiled.
    def is_old(path: str) -> bool:
        return os.path.exists(path) and not any(begun < os.stat(path).st_ctime <= end for begun, end in set_up_times)

    copies = []
    others = []
    for one in [Installed(site, entry) for site in sites for entry in names_in(site) if entry.endswith("-info")]:
        folder, is_editable = one.source()
        if is_inside(folder, theirs) and not is_inside(folder, ours):
            folder = ours + folder[len(theirs) :]
        if not (is_inside(folder, ours) and os.path.isdir(folder)):
            folder = ours if one.name == normalised(name) else ""
        if not folder:
            others.append(one)
        elif not is_editable and (is_old(one.path) or one.is_from_an_index()):
            copies.append((one, folder))
    packages = [
        os.path.join(package, "__init__.py")
        for folder in (os.path.join(ours, "src"), ours)
        for package in names_in(folder)
        if not package.startswith("test") and os.path.isfile(os.path.join(folder, package, "__init__.py"))
    ]
    namesakes = [os.path.join(site, package) for site in sites for package in packages]
    namesakes = [path for path in namesakes if is_old(path)]
    upgraded = {one.name for one in others if one.site == added}
    replaced = [one for one in others if one.name in upgraded and one.site != added]
    if copies or namesakes or dropped or replaced:
        from agent_hiding import hide_all, requirements_of

        dropped = dropped + [needed for one in replaced for needed, _ in requirements_of(one, "")]
        hide_all(ours, copies, namesakes, [one for one in others if one not in replaced], dropped, kept)
    run_the_shadowed_hook()
