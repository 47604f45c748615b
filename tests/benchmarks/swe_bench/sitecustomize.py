"""Gives the SWE-bench harness a Docker client whose containers are copies of the images of `engine.py`."""

import io
import shlex
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path
from types import SimpleNamespace

import docker
from engine import bubblewrap, folder_of


class Container:
    def __init__(self, image, name, **_):
        self.id = self.name = name
        self.root = Path(tempfile.mkdtemp()) / "root"
        shutil.copytree(folder_of(image), self.root, symlinks=True)
        (self.root / "tmp").mkdir()
        api = SimpleNamespace(
            exec_create=lambda _, command: {"Id": command},
            exec_start=lambda command, stream: [self.exec_run(command).output],
        )
        self.client = SimpleNamespace(api=api)

    def start(self):
        pass

    def put_archive(self, folder, data):
        with tarfile.open(fileobj=io.BytesIO(data)) as archive:
            archive.extractall(self.root / folder.lstrip("/"), filter="data")

    def exec_run(self, command, workdir="/testbed", user=None):
        words = shlex.split(command) if isinstance(command, str) else command
        words = [*bubblewrap(self.root, "--bind"), "--unshare-net", "--chdir", workdir, *words]
        ended = subprocess.run(words, check=False, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        return SimpleNamespace(exit_code=ended.returncode, output=ended.stdout)


def find_image(image):
    if not folder_of(image).is_dir():
        raise docker.errors.ImageNotFound(image)


def find_container(name):
    raise docker.errors.NotFound(name)


docker.from_env = lambda **_: SimpleNamespace(
    ping=lambda: True,
    images=SimpleNamespace(get=find_image, pull=find_image, list=lambda **_: []),
    containers=SimpleNamespace(create=Container, get=find_container, list=lambda **_: []),
)
