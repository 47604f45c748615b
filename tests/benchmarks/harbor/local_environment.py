"""A Harbor environment in place of Docker: a folder as the root, with this machine's system folders read-only.

A task's `environment/app` becomes /app.
"""

import asyncio
import shutil
import tempfile
from pathlib import Path

from harbor.environments.base import BaseEnvironment, ExecResult

SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc"]


class Local(BaseEnvironment):
    @staticmethod
    def type():
        return "local"

    def _validate_definition(self):
        pass

    def inside(self, path):
        return self.root / str(path).lstrip("/")

    async def start(self, force_build):
        self.root = Path(tempfile.mkdtemp())
        for folder in ["tmp", "root", "logs/agent", "logs/verifier", "logs/artifacts"]:
            self.inside(folder).mkdir(parents=True)
        shutil.copytree(self.environment_dir / "app", self.inside("app"))

    async def stop(self, delete):
        shutil.rmtree(self.root)

    async def upload_file(self, source_path, target_path):
        shutil.copy(source_path, self.inside(target_path))

    async def upload_dir(self, source_dir, target_dir):
        shutil.copytree(source_dir, self.inside(target_dir), dirs_exist_ok=True)

    async def download_file(self, source_path, target_path):
        shutil.copy(self.inside(source_path), target_path)

    async def download_dir(self, source_dir, target_dir):
        shutil.copytree(self.inside(source_dir), target_dir, dirs_exist_ok=True)

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None):
        """As with `docker exec`, the command goes on when its caller stops waiting."""
        words = [shutil.which("bwrap"), "--unshare-user", "--bind", self.root, "/", "--dev", "/dev"]
        words += ["--bind", "/proc", "/proc", "--chdir", cwd or "/app"]
        for path in SYSTEM:
            words += ["--ro-bind-try", path, path]
        variables = {"PATH": "/usr/bin:/bin", "HOME": "/root", "OF_THE_IMAGE": "kept"} | (self._merge_env(env) or {})
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            *words, "bash", "-c", command, env=variables, stdin=asyncio.subprocess.DEVNULL, stdout=pipe, stderr=pipe
        )
        stdout, stderr = await asyncio.wait_for(process.communicate(), timeout_sec)
        return ExecResult(stdout=stdout.decode(), stderr=stderr.decode(), return_code=process.returncode)
