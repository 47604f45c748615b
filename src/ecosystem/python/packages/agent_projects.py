"""Builds a checkout's own Python projects for each tree, so that the rest of an installation can last.

    agent_projects.py detach STATE [FOLDER]  takes them out of the environment, and fetches what builds them
    agent_projects.py build STATE [FORM]     builds them as editable; with `as-installed`, a copy stays a copy
    agent_projects.py has NAME               succeeds if someone has installed that project (or any) from a folder
    agent_projects.py undeclared NAMES LIST  prints the packages behind those modules that LIST would not bring

It runs in the project's own Python, which may be old.
"""

import configparser
import contextlib
import importlib
import importlib.util
import json
import os
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

from agent_hiding import files_of, needed_by, with_extras
from agent_installed import Installed, names_in, normalised

CHECKOUT = Path(__file__).resolve().parent.with_suffix("")
PACKAGES = sysconfig.get_path("purelib")
IS_PRIVATE = bool({CHECKOUT, CHECKOUT.with_suffix(".home")} & set(Path(sys.prefix).resolve().parents))
OLD_BUILD = {"requires": ["setuptools>=64", "wheel"], "build-backend": "setuptools.build_meta:__legacy__"}
POETRY_BUILD = {"requires": ["poetry-core"], "build-backend": "poetry.core.masonry.api"}
SCRIPT = """#!/bin/sh
''':'
exec "{python}" "$0" "$@"
'''
import sys
import {module}
sys.exit({module}.{function}())
"""


def installed_in(folder: str) -> "list[Installed]":
    return [Installed(folder, entry) for entry in names_in(folder) if entry.endswith(".dist-info")]


def run(*words: object, **options: object) -> None:
    code = subprocess.call([str(word) for word in words], **options)
    if code:
        sys.exit(code)


def fetch(requirements: "list[str]", target: Path) -> None:
    if not requirements:
        return
    if importlib.util.find_spec("pip"):
        run(sys.executable, "-m", "pip", "install", "--quiet", "--target", target, *requirements)
    elif shutil.which("uv"):
        run("uv", "pip", "install", "--quiet", "--python", sys.executable, "--target", target, *requirements)
    else:
        run("python3", "-m", "pip", "--python", sys.executable, "install", "--quiet", "--target", target, *requirements)


def build_system(folder: str, state: Path) -> dict:
    reader = "tomllib" if importlib.util.find_spec("tomllib") else "tomli"
    if reader == "tomli":
        fetch([reader], state / reader)
        sys.path.append(str(state / reader))
    toml = importlib.import_module(reader)
    manifest = Path(folder, "pyproject.toml")
    settings = toml.loads(manifest.read_text(encoding="utf-8")) if manifest.exists() else {}
    is_poetrys = Path(folder, "poetry.lock").exists() and "build-system" not in settings
    return {**(POETRY_BUILD if is_poetrys else OLD_BUILD), **settings.get("build-system", {})}


def uninstall(one: Installed) -> None:
    for line in one.read("RECORD"):
        file = Path(one.site, line.rsplit(",", 2)[0].strip('"'))
        if file.is_file():
            file.unlink()
            # A folder that is left would be imported in place of the package.
            shutil.rmtree(file.with_name("__pycache__"), ignore_errors=True)
            with contextlib.suppress(OSError):
                for folder in file.resolve().parents:
                    if Path(one.site).resolve() in folder.parents:
                        folder.rmdir()
    shutil.rmtree(one.path, ignore_errors=True)


def detach(state: Path, *folders: str) -> None:
    local = [one for one in installed_in(PACKAGES) if IS_PRIVATE and CHECKOUT in Path(one.source()[0], "x").parents]
    own = {os.path.realpath(folder) for folder in folders} | {one.source()[0] for one in local}
    listing = state / "projects.json"
    projects = json.loads(listing.read_text()) if listing.exists() else []
    for folder in sorted(own - {project["folder"] for project in projects}):
        project = {**build_system(folder, state), "folder": folder, "tools": str(state / str(len(projects)))}
        project["is_copy"] = folder != os.getcwd() and any(one.source() == (folder, False) for one in local)
        fetch(project["requires"], Path(project["tools"]))
        fetch(ask_backend(project, "get_requires_for_build_") or [], Path(project["tools"] + "-more"))
        project["is_isolated"] = not why_it_fails_isolated(project)
        projects.append(project)
    for one in local:
        uninstall(one)
    if projects:
        state.mkdir(parents=True, exist_ok=True)
        listing.write_text(json.dumps(projects))


def backend_process(project: dict, answer: str, hook: str, *arguments: str) -> "tuple[list[str], dict]":
    """The interpreter's arguments and the options of a process that calls the hook for a wheel."""
    tools = [project["tools"], project["tools"] + "-more"]
    path = [os.path.join(folder, "bin") for folder in tools] + [os.environ["PATH"]]
    variables = {**os.environ, "PYTHONPATH": os.pathsep.join(tools), "PATH": os.pathsep.join(path)}
    words = [__file__, "call", json.dumps(project), answer, hook, *arguments]
    return words, {"cwd": project["folder"], "env": variables}


def ask_backend(project: dict, hook: str, *arguments: str) -> object:
    with tempfile.NamedTemporaryFile("r") as answer:
        words, options = backend_process(project, answer.name, hook, *arguments)
        run(sys.executable, *words, **options)
        return json.load(answer)


def why_it_fails_isolated(project: dict) -> str:
    """An installer runs `setup.py`, or imports a version, before the project's dependencies are there."""
    with tempfile.TemporaryDirectory() as folder:
        words, options = backend_process(project, os.devnull, "prepare_metadata_for_build_", folder)
        options.update(stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        ended = subprocess.run([sys.executable, "-S", *words], check=False, **options)
    output = ended.stderr.decode(errors="replace")
    return f"{output}The build fails with only its own requirements installed." if ended.returncode else ""


def call(project: dict, answer: str, hook: str, *arguments: str) -> None:
    site.addsitedir(project["tools"])
    sys.path[:0] = [os.path.abspath(folder) for folder in project.get("backend-path", [])]
    module, _, attributes = project["build-backend"].partition(":")
    backend = importlib.import_module(module)
    for name in filter(None, attributes.split(".")):
        backend = getattr(backend, name)
    is_editable = hasattr(backend, "build_editable") and not project.get("stays_a_copy")
    function = getattr(backend, hook + ("editable" if is_editable else "wheel"), None)
    Path(answer).write_text(json.dumps(function and function(*arguments)))


def build(state: Path, as_installed: bool) -> None:
    for project in json.loads((state / "projects.json").read_text()):
        project["stays_a_copy"] = as_installed and project["is_copy"]
        failure = project.get("is_isolated") and why_it_fails_isolated(project)
        if failure:
            sys.exit(failure)
        with tempfile.TemporaryDirectory() as folder:
            wheel = ask_backend(project, "build_", folder)
            # In an environment of the user's own, only what the build left among the sources counts.
            if IS_PRIVATE:
                install(Path(folder, wheel), project["folder"])


def install(wheel: Path, source: str) -> None:
    """pip would take longer over this than most builds do."""
    scripts = Path(sysconfig.get_path("scripts"))
    places = {"scripts": scripts, "data": Path(sys.prefix)}
    with zipfile.ZipFile(wheel) as archive:
        for entry in [entry for entry in archive.infolist() if not entry.is_dir()]:
            top, *rest = entry.filename.split("/")
            file = Path(PACKAGES, entry.filename)
            if top.endswith(".data"):
                file = places.get(rest[0], Path(PACKAGES)).joinpath(*rest[1:])
            if top.endswith(".dist-info"):
                about = Path(PACKAGES, top)
            content = archive.read(entry)
            if file.parent == scripts and content.startswith(b"#!python"):
                content = b"#!/usr/bin/env python\n" + content.partition(b"\n")[2]
            write(file, content, is_program=file.parent == scripts or bool(entry.external_attr >> 16 & 0o100))
    origin = {"url": Path(source).as_uri(), "dir_info": {"editable": True}}
    (about / "direct_url.json").write_text(json.dumps(origin))
    entry_points = configparser.ConfigParser(delimiters="=", interpolation=None)
    entry_points.optionxform = str
    entry_points.read(about / "entry_points.txt")
    for section in {"console_scripts", "gui_scripts"} & set(entry_points.sections()):
        for name, target in entry_points[section].items():
            module, _, function = target.partition("[")[0].replace(" ", "").partition(":")
            text = SCRIPT.format(python=sys.executable, module=module, function=function)
            write(scripts / name, text.encode(), is_program=True)


def write(file: Path, content: bytes, is_program: bool) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    file.chmod(0o755 if is_program else 0o644)


def has(name: str) -> bool:
    sites = [folder for folder in sys.path if folder.endswith("-packages")]
    links = [entry.rpartition(".")[0] for folder in sites for entry in names_in(folder) if entry.endswith(".egg-link")]
    from_folders = [one.name for folder in sites for one in installed_in(folder) if one.source()[0]]
    names = from_folders + [normalised(link) for link in links]
    return normalised(name) in names if name else bool(names)


def undeclared(modules: "list[str]", declared: "list[str]") -> "set[str]":
    sites = [folder for folder in sys.path if folder.endswith("-packages")]
    installed = [Installed(folder, entry) for folder in sites for entry in names_in(folder) if entry.endswith("-info")]
    urls = {one.name: json.loads("".join(one.read("direct_url.json")) or "{}").get("url") for one in installed}
    by_url = [name for name, url in urls.items() if url and any(url in line for line in declared)]
    brought = needed_by([pair for line in declared + by_url for pair in with_extras(line)], installed)
    brought.update(one.name for one in installed if one.source()[1])
    offered = [(one.name, {file.split("/")[0].split(".")[0] for file in files_of(one)}) for one in installed]
    found = set()
    for module in set(modules) - set(getattr(sys, "stdlib_module_names", ())):
        owners = {name for name, tops in offered if module in tops}
        if not owners & brought:
            found |= owners
    return found


if __name__ == "__main__":
    action, first, *others = sys.argv[1:]
    if action == "detach":
        detach(Path(first).resolve(), *others)
    elif action == "build":
        build(Path(first), others == ["as-installed"])
    elif action == "undeclared":
        sys.stdout.writelines(f"{name}\n" for name in sorted(undeclared(first.split(), others[0].split())))
    elif action == "call":
        call(json.loads(first), *others)
    else:
        sys.exit(not has(first))
