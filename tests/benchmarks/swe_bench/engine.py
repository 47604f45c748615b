#!/usr/bin/env -S python3 -I
"""Stands in for the `docker` program. Bubblewrap runs each command in the mounts that it is given.

An image is a folder in $IMAGES, laid beside this machine's system folders and the Python in $IMAGE_PYTHON.
"""

import argparse
import csv
import os
import re
import shutil
import sys
from pathlib import Path

SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc"]


def folder_of(image):
    return Path(os.environ["IMAGES"], re.sub(r"[/:]", "_", image))


def bubblewrap(root, bind):
    """The start of a command line for the files in `root`, which are mounted with the option `bind`."""
    words = [shutil.which("bwrap"), "--unshare-user", "--unshare-pid", "--die-with-parent", "--clearenv"]
    words += ["--setenv", "PATH", "/usr/bin:/bin", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    for path in [*SYSTEM, os.environ["IMAGE_PYTHON"]]:
        words += ["--ro-bind-try", path, path]
    for path in root.iterdir():
        words += [bind, str(path), f"/{path.name}"]
    return words


def run(arguments):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for flag in ["--rm", "--interactive", "--init"]:
        parser.add_argument(flag, action="store_true")
    for option in ["--cap-drop", "--security-opt", "--name", "--user", "--workdir", "--network", "--entrypoint"]:
        parser.add_argument(option)
    for option in ["--mount", "--env"]:
        parser.add_argument(option, action="append", default=[])
    end = arguments.index("--")
    given = parser.parse_args(arguments[:end])
    image, *command = arguments[end + 1 :]
    if not folder_of(image).is_dir():
        print(f"docker: Error response from daemon: pull access denied for {image}", file=sys.stderr)
        sys.exit(125)
    words = bubblewrap(folder_of(image), "--ro-bind")
    mounts = [dict(field.partition("=")[::2] for field in fields) for fields in csv.reader(given.mount)]
    for mount in sorted(mounts, key=lambda mount: mount["target"].count("/")):
        if mount["type"] == "tmpfs":
            words += ["--tmpfs", mount["target"]]
        else:
            words += ["--ro-bind" if "readonly" in mount else "--bind", mount["source"], mount["target"]]
    for variable in given.env:
        name, is_given, value = variable.partition("=")
        words += ["--setenv", name, value if is_given else os.environ[name]]
    if given.network == "none":
        words.append("--unshare-net")
    os.execv(words[0], [*words, "--chdir", given.workdir, given.entrypoint, *command])


def build(image, script):
    words = bubblewrap(folder_of(image), "--bind")
    os.execv(words[0], [*words, "--chdir", "/testbed", "bash", "-ec", script])


if __name__ == "__main__":
    verb, *rest = sys.argv[1:]
    if verb == "run":
        run(rest)
    elif verb == "build":
        build(*rest)
    elif verb == "rmi":
        with open(Path(os.environ["IMAGES"], "removed"), "a") as log:
            print(*rest[1:], file=log)
    elif verb not in ["stop", "rm"]:
        sys.exit(f"docker: unknown command {verb}")
