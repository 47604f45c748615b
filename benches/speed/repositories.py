"""The repositories, made once and kept in the cache."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from .system import output

ROOT = Path(__file__).resolve().parents[2]
DJANGO = "5.2.20"
GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Benchmark",
    "GIT_AUTHOR_EMAIL": "benchmark@example.com",
    "GIT_COMMITTER_NAME": "Benchmark",
    "GIT_COMMITTER_EMAIL": "benchmark@example.com",
}


def git(repository: Path, *arguments: str) -> str:
    return output("git", *arguments, cwd=repository, env={"PATH": os.environ["PATH"], **GIT_ENVIRONMENT})


def tiny(cache: Path) -> Path:
    return with_shop(cache / "tiny", lambda _: None)


def django(cache: Path) -> Path:
    return with_shop(cache / f"django-{DJANGO}", lambda folder: unpack_django(cache, folder))


def large(cache: Path, factor: int) -> Path:
    def fill(folder: Path) -> None:
        unpack_django(cache, folder)
        files = [file.relative_to(folder) for file in folder.rglob("*") if file.is_file()]
        for copy in range(1, factor):
            for file in files:
                target = folder / f"copy{copy}" / file
                target.parent.mkdir(parents=True, exist_ok=True)
                # Blank lines make a new blob and keep the syntax valid, so a cache by content gains nothing.
                target.write_bytes((folder / file).read_bytes() + b"\n" * copy)

    return with_shop(cache / f"django-{DJANGO}-x{factor}", fill)


def restore(repository: Path) -> None:
    git(repository, "reset", "--quiet", "--hard")
    git(repository, "clean", "--quiet", "-fdx")
    if branches := git(repository, "for-each-ref", "--format=%(refname:short)", "refs/heads/agent").split():
        git(repository, "branch", "--quiet", "-D", *branches)


def with_shop(repository: Path, fill: Callable[[Path], None]) -> Path:
    if repository.exists():
        return repository
    print(f"Preparing {repository}", file=sys.stderr)
    # A half-made repository is never taken for a whole one.
    draft = repository.with_name(f"{repository.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    fill(draft)
    shutil.copytree(
        ROOT / "tests/dummy_project", draft, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__")
    )
    git(draft, "init", "--quiet", "--initial-branch=main")
    git(draft, "config", "gc.auto", "0")
    git(draft, "add", "--all", "--force")
    git(draft, "commit", "--quiet", "--message=Add the shop")
    # Packed, as a clone is.
    git(draft, "repack", "-adq", "--window=0")
    return draft.rename(repository)


def unpack_django(cache: Path, folder: Path) -> None:
    archive = cache / f"django-{DJANGO}.tar.gz"
    if not archive.exists():
        with tempfile.TemporaryDirectory(dir=cache) as downloads:
            source_only = ["--no-deps", "--no-binary=django", f"--dest={downloads}"]
            output(sys.executable, "-m", "pip", "download", *source_only, f"django=={DJANGO}")
            next(Path(downloads).iterdir()).rename(archive)
    output("tar", "--extract", "--no-same-owner", "--strip-components=1", "--file", archive, cwd=folder)
