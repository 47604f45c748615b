"""Hides old copies of the project and dropped requirements. Few checkouts have any, and only those compile this."""

import os
import sys

from agent_installed import Installed, names_in, normalised

SOURCE_FOLDERS = ("src", "", "lib", "python")


def with_extras(requirement: str) -> "list[tuple[str, str]]":
    """`a[b]>=1` asks for ("a", "") and ("a", "b")."""
    for mark in "<>=!~;(@":
        requirement = requirement.split(mark)[0]
    name, _, extras = requirement.partition("[")
    return [(normalised(name), normalised(extra)) for extra in ["", *extras.partition("]")[0].split(",")]]


def files_of(one: Installed) -> "list[str]":
    listed = [line.rsplit(",", 2)[0].strip('"') for line in one.read("RECORD")]
    return listed or [name + ending for name in one.read("top_level.txt") for ending in (".py", "/__init__.py")]


def paths_of(one: Installed) -> "set[str]":
    return {one.path, *(os.path.join(one.site, name) for name in files_of(one))}


def may_be_wanted(one: Installed) -> bool:
    """Whether the user may have installed it for its own sake. uv marks everything as requested."""
    is_requested = os.path.exists(os.path.join(one.path, "REQUESTED")) and one.read("INSTALLER") != ["uv"]
    return is_requested or "[console_scripts]" in one.read("entry_points.txt")


def requirements_of(one: Installed, extra: str) -> "list[tuple[str, str]]":
    found = []
    for line in one.read("METADATA"):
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
            wanted += [other for one in installed if one.name == name for other in requirements_of(one, extra)]
    return {name for name, _ in seen}


def replace_copy(copy: Installed, project: str, hidden: "set[str]") -> None:
    """Hides the files of a copy, and has the folder that they came from searched in their place."""
    files = files_of(copy)
    hidden.update(paths_of(copy) - {copy.path})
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
    gone -= {one.name for one in installed if one.name in gone and (one.name, "") not in named and may_be_wanted(one)}
    gone -= needed_by([pair for name in kept for pair in with_extras(name)], installed)
    paths = {one.name: paths_of(one) for one in installed if one.name in gone}
    hidden.update(*paths.values())
    shown_by = {}
    for one in [one for one in installed if paths and one.name not in gone]:
        needs = needed_by([(one.name, "")], installed) & set(paths)
        if needs:
            shown_by.update(dict.fromkeys(paths_of(one), set().union(*(paths[name] for name in needs))))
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


def hide_all(
    ours: str,
    copies: "list[tuple[Installed, str]]",
    namesakes: "list[str]",
    others: "list[Installed]",
    dropped: "list[str]",
    kept: "list[str]",
) -> None:
    hidden = set()
    for copy, project in copies:
        replace_copy(copy, project, hidden)
    replace_namesakes(ours, namesakes, hidden)
    shown_by = hide_dropped(dropped, kept, others, hidden)
    if hidden:
        hide(hidden, shown_by)
