"""The Dev Containers CLI, which is what the editor runs."""

import json
import shutil
from pathlib import Path

from support.cli import TOOLS, docker, execute


class Editor:
    def __init__(self, folder, variant="", env=()):
        config = folder / ".devcontainer" / variant / "devcontainer.json"
        self._where = ("--workspace-folder", folder, "--config", config)
        self._env, self.container = dict(env), None

    def reopen(self):
        self.close()
        self.container = json.loads(self._cli("up").ok().out.splitlines()[-1])["containerId"]
        return json.loads(docker("inspect", self.container, env=self._env))[0]

    def run(self, *command):
        return self._cli("exec", *command)

    def close(self):
        if self.container:
            docker("rm", "--force", self.container, env=self._env)
        self.container = None

    def _cli(self, command, *rest):
        # With no envforge on it.
        path = f"{TOOLS}/bin:{Path(shutil.which('docker')).parent}:/usr/bin:/bin"
        return execute(
            TOOLS / "bin/devcontainer", command, *self._where, *rest, env={**self._env, "PATH": path}
        )
