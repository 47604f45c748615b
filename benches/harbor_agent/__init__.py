"""The agent as Harbor runs it, inside a task's container. `benches/README.md` says how it works there.

PYTHONPATH=benches harbor run --dataset terminal-bench@2.0 --agent harbor_agent:Agent --model PROVIDER/NAME
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harbor.agents.installed.base import (  # type: ignore[import-not-found]
    BaseInstalledAgent,
    NonZeroAgentExitCodeError,
    UnknownApiError,
)

HERE = Path(__file__).parent
FOLDER = "/installed-agent"
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
# For each provider: the variables of which it needs one, and the others that it reads.
VARIABLES = {
    "anthropic": (["ANTHROPIC_API_KEY"], ["ANTHROPIC_BASE_URL"]),
    "openai": (["OPENAI_API_KEY"], ["OPENAI_BASE_URL"]),
    "gemini": (["GEMINI_API_KEY", "GOOGLE_API_KEY"], ["GOOGLE_GEMINI_BASE_URL"]),
    "groq": (["GROQ_API_KEY"], ["GROQ_BASE_URL"]),
    "ollama": (["OLLAMA_HOST"], ["OLLAMA_API_KEY"]),
    "compat": (["AGENT_BASE_URL"], ["AGENT_API_KEY"]),
}
SHELLS_OWN = {"_", "HOME", "OLDPWD", "PWD", "SHLVL", "TMPDIR"}


def missing_key(model: str, get: Callable[[str], str | None] = os.environ.get) -> str | None:
    needed, _ = VARIABLES.get(model.partition(":")[0], ([], []))
    return needed[0] if needed and not any(map(get, needed)) else None


def bundle(binary: Path, folder: Path) -> None:
    """With its own loader and libraries, since a task's image may have an older C library than this machine."""
    with binary.open("rb") as file:
        if file.read(4) != b"\x7fELF":
            raise ValueError(f"{binary} is no Linux program. Name a build for the tasks' containers.")
    shutil.copy(binary, folder / "program")
    listed = (
        subprocess.run(["ldd", binary], check=False, capture_output=True, text=True) if shutil.which("ldd") else None
    )
    words = [f"{FOLDER}/program"]
    (folder / "lib").mkdir()
    for library in map(Path, re.findall(r"(/\S+) \(0x", listed.stdout if listed else "")):
        shutil.copy(library, folder / "lib")
        if library.name.startswith("ld-"):
            words = [f"{FOLDER}/lib/{library.name}", "--library-path", f"{FOLDER}/lib", *words]
    (folder / "agent").write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')


class Agent(BaseInstalledAgent):  # type: ignore[misc]
    """`flags` go to `agent task`, and `settings` is added to its config.toml."""

    def __init__(self, *args: Any, binary: str = "agent", flags: str = "", settings: str = "", **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        found = shutil.which(binary)
        if not found:
            raise ValueError(f"There is no program {binary}. Name it with --agent-kwarg binary=FILE.")
        if "/" not in (self.model_name or ""):
            raise ValueError("No model is named in full. Give --model PROVIDER/NAME.")
        self.binary = Path(found)
        self.model: str = re.sub("^google:", "gemini:", self.model_name.replace("/", ":", 1))
        self.flags = shlex.split(flags)
        self.settings = settings
        if key := missing_key(self.model, self._get_env):
            raise ValueError(f"{key} is not set. Export it, or give it with --agent-env.")
        if any(flag.partition("=")[0] == "--attempts" for flag in self.flags):
            raise ValueError("An attempt's changes to the container cannot be taken back. Leave out --attempts.")

    @staticmethod
    def name() -> str:
        return "agent"

    def get_version_command(self) -> str:
        return f"{FOLDER}/agent --version"

    def parse_version(self, stdout: str) -> str:
        return stdout.split()[-1]

    async def install(self, environment: Any) -> None:
        # Harbor would run the package manager for the certificates, even where they are there.
        lacks_certificates = (await environment.exec(command=f"test -s {CERTIFICATES}")).return_code != 0
        wanted = ("bash", "git", "tar") + (("ca_certificates",) if lacks_certificates else ())
        await self.ensure_system_dependencies(environment, wanted)
        with tempfile.TemporaryDirectory() as name:
            bundle(self.binary, Path(name))
            for script in HERE.glob("*.sh"):
                shutil.copy(script, name)
            await environment.upload_dir(name, FOLDER)
        # The task may run as any user.
        await self.exec_as_root(environment, f"chmod -R a+rx {FOLDER} && mkdir -p -m 777 {FOLDER}/run")
        await self.exec_as_agent(environment, self.get_version_command())

    async def run(self, instruction: str, environment: Any, context: Any) -> None:
        needed, optional = VARIABLES.get(self.model.partition(":")[0], ([], []))
        variables = {name: value for name in needed + optional if (value := self._get_env(name))}
        folder, *names = (await self.exec_as_agent(environment, "pwd -P; bash -c 'compgen -e'")).stdout.splitlines()
        # Commands get what the image sets, and no key.
        passed_on = sorted(set(names) - SHELLS_OWN - set(variables) - set(self.extra_env))
        settings = (HERE / "config.toml").read_text().format(names=json.dumps(passed_on)) + self.settings
        task = (HERE / "task.md").read_text().format(task=self.render_instruction(instruction), folder=folder)
        for name, text in [("config.toml", settings), ("task.md", task)]:
            await self._upload_config_text(environment, content=text, remote_path=f"{FOLDER}/{name}", filename=name)

        logs = str(self.environment_logs_dir)
        try:
            line = shlex.join(["bash", f"{FOLDER}/start.sh", logs, "--model", self.model, *self.flags])
            ended = await environment.exec(command=line, env=variables)
        finally:
            # When Harbor's time is up it only stops waiting, and the agent would go on spending.
            await environment.exec(command=shlex.join(["bash", f"{FOLDER}/stop.sh", logs]))
        # Whatever else the agent thinks of its work, the verifier decides.
        if ended.return_code not in (0, 1, 3, 5, 7):
            error = UnknownApiError if ended.return_code == 6 else NonZeroAgentExitCodeError
            said = (ended.stdout or "") + (ended.stderr or "")
            raise error(f"The agent ended with exit code {ended.return_code}: {said.strip()}")

    def populate_context_post_run(self, context: Any) -> None:
        try:
            outcome = json.loads((self.logs_dir / "outcome.json").read_bytes())
            usage = outcome["usage"]
        except (OSError, ValueError, KeyError, TypeError):
            self.logger.warning("The agent left no outcome, so its tokens and cost are unknown.")
            return
        context.n_input_tokens = usage["input_tokens"]
        context.n_cache_tokens = usage["cached_tokens"]
        context.n_output_tokens = usage["output_tokens"]
        context.cost_usd = usage["cost_usd"]
        context.metadata = {name: outcome[name] for name in ["run", "status", "reasons", "steps", "usage"]}
