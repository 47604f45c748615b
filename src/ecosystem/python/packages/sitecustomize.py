"""Makes Python import what a fresh install of a private checkout would, whatever the user has installed.

It runs in every Python that a command starts, so it imports little, and its annotations suit old versions.
"""

import os
import sys

SOURCE_FOLDERS = ("src", "", "lib", "python")


def is_inside(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def names_in(folder: str) -> "list[str]":
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []


def lines_of(path: str) -> "list[str]":
    try:
        with open(path, "rb") as file:
            return [os.fsdecode(line) for line in file.read().splitlines()]
    except OSError:
        return []


def normalised(name: str) -> str:
    return name.strip().lower().replace("-", "_").replace(".", "_")


def with_extras(requirement: str) -> "list[tuple[str, str]]":
    """`a[b]>=1` asks for ("a", "") and ("a", "b")."""
    for mark in "<>=!~;(@":
        requirement = requirement.split(mark)[0]
    name, _, extras = requirement.partition("[")
    return [(normalised(name), normalised(extra)) for extra in ["", *extras.partition("]")[0].split(",")]]


class Installed:
    """A distribution, by the folder that describes it."""

    def __init__(self, site: str, entry: str) -> None:
        self.site = site
        self.path = os.path.join(site, entry)
        self.name = normalised(entry.split("-")[0].replace(".egg", ""))

    def read(self, name: str) -> "list[str]":
        return lines_of(os.path.join(self.path, name))

    def files(self) -> "list[str]":
        listed = [line.rsplit(",", 2)[0].strip('"') for line in self.read("RECORD")]
        return listed or [name + ending for name in self.read("top_level.txt") for ending in (".py", "/__init__.py")]

    def paths(self) -> "set[str]":
        return {self.path, *(os.path.join(self.site, name) for name in self.files())}

    def is_from_an_index(self) -> bool:
        return self.path.endswith(".dist-info") and not self.read("direct_url.json")

    def may_be_wanted(self) -> bool:
        """Whether the user may have installed it for its own sake. uv marks everything as requested."""
        is_requested = os.path.exists(os.path.join(self.path, "REQUESTED")) and self.read("INSTALLER") != ["uv"]
        return is_requested or "[console_scripts]" in self.read("entry_points.txt")

    def source(self) -> "tuple[str, bool]":
        """The folder that it was installed from, if any, and whether it is editable."""
        text = "".join(self.read("direct_url.json"))
        if '"dir_info"' not in text:
            return "", False
        import json
        from urllib.parse import unquote, urlparse

        origin = json.loads(text)
        return os.path.realpath(unquote(urlparse(origin["url"]).path)), origin["dir_info"].get("editable", False)

    def requirements(self, extra: str) -> "list[tuple[str, str]]":
        found = []
        for line in self.read("METADATA"):
            if line.startswith("Requires-Dist:"):
                condition = line.replace(" ", "").replace("'", '"').partition('extra=="')[2]
                if normalised(condition.partition('"')[0]) == extra:
                    found += with_extras(line.partition(":")[2])
        return found


def needed_by(wanted: "list[tuple[str, str]]", installed: "list[Installed]") -> "set[str]":
    seen = set()
    wanted = list(wanted)
    while wanted:
        name, extra = wanted.pop()
        if (name, extra) not in seen:
            seen.add((name, extra))
            wanted += [other for one in installed if one.name == name for other in one.requirements(extra)]
    return {name for name, _ in seen}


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


def replace_copy(copy: Installed, project: str, hidden: "set[str]") -> None:
    """Hides the files of a copy, and has the folder that they came from searched in their place."""
    files = copy.files()
    hidden.update(copy.paths() - {copy.path})
    folders = [os.path.normpath(os.path.join(project, name)) for name in (*SOURCE_FOLDERS, *names_in(project))]
    sources = [name for name in files if name.endswith(".py")]

    def likeness(folder: str) -> "tuple[int, bool]":
        return sum(os.path.exists(os.path.join(folder, name)) for name in sources), os.path.isdir(folder)

    sys.path.append(max(folders, key=likeness))


def replace_namesakes(ours: str, copies: "list[str]", hidden: "set[str]") -> None:
    """A package with the name of one of the project's is a copy, even where nothing says so."""
    for copy in copies:
        hidden.add(copy)
        package = os.path.basename(os.path.dirname(copy))
        sys.path.append(os.path.join(ours, "src") if os.path.isdir(os.path.join(ours, "src", package)) else ours)


def hide_dropped(
    dropped: "list[str]", kept: "list[str]", installed: "list[Installed]", hidden: "set[str]"
) -> "dict[str, set[str]]":
    """Gives what to show again once a file is imported: a test runner that no manifest names keeps what it needs."""
    named = [pair for name in dropped for pair in with_extras(name)]
    gone = needed_by(named, installed)
    gone -= {one.name for one in installed if one.name in gone and (one.name, "") not in named and one.may_be_wanted()}
    gone -= needed_by([pair for name in kept for pair in with_extras(name)], installed)
    paths = {one.name: one.paths() for one in installed if one.name in gone}
    hidden.update(*paths.values())
    shown_by = {}
    for one in [one for one in installed if paths and one.name not in gone]:
        needs = needed_by([(one.name, "")], installed) & set(paths)
        if needs:
            shown_by.update(dict.fromkeys(one.paths(), set().union(*(paths[name] for name in needs))))
    return shown_by


def hide(hidden: "set[str]", shown_by: "dict[str, set[str]]") -> None:
    from importlib.machinery import FileFinder, PathFinder

    find_spec = FileFinder.find_spec
    find_distributions = getattr(PathFinder, "find_distributions", None)

    def find_visible_spec(*arguments: object, **options: object) -> object:
        spec = find_spec(*arguments, **options)
        if spec is None or spec.origin in hidden:
            return None
        hidden.difference_update(shown_by.get(spec.origin, ()))
        return spec

    # Or a runner would try to load the plug-ins of what is hidden.
    def find_visible_distributions(*arguments: object, **options: object) -> object:
        return (one for one in find_distributions(*arguments, **options) if str(one._path) not in hidden)

    FileFinder.find_spec = find_visible_spec
    if find_distributions:
        PathFinder.find_distributions = staticmethod(find_visible_distributions)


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
    theirs: str, ours: str, added: str, name: str, dropped: "list[str]", kept: "list[str]", set_up_time: "list[float]"
) -> None:
    sites = [path for path in sys.path if path.endswith("-packages")]
    redirect_editable_installs(theirs, ours, sites)
    if os.path.isdir(os.path.join(ours, added)):
        sys.path.insert(1, os.path.join(ours, added))
        sites.append(os.path.join(ours, added))

    # What set-up installs is made afresh for each tree, and may hold what was compiled.
    def is_old(path: str) -> bool:
        return os.path.exists(path) and not set_up_time[0] < os.stat(path).st_ctime <= set_up_time[1]

    hidden = set()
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
            replace_copy(one, folder, hidden)
    packages = [
        os.path.join(package, "__init__.py")
        for folder in (os.path.join(ours, "src"), ours)
        for package in names_in(folder)
        if not package.startswith("test") and os.path.isfile(os.path.join(folder, package, "__init__.py"))
    ]
    namesakes = [os.path.join(site, package) for site in sites for package in packages]
    replace_namesakes(ours, [path for path in namesakes if is_old(path)], hidden)
    shown_by = hide_dropped(dropped, kept, others, hidden)
    if hidden:
        hide(hidden, shown_by)
    run_the_shadowed_hook()
