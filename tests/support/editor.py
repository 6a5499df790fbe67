"""The Dev Containers CLI, which is what the editor runs."""

import json
import os
import pwd
import shutil
import tempfile
from pathlib import Path

from support.cli import TOOLS, docker, execute, write


def dev_containers_cli(*arguments, env=(), person=None):
    """With no envforge on its PATH."""
    env = {**(person.env if person else {}), **dict(env)}
    with_docker = f"{Path(shutil.which('docker')).parent}:/usr/bin:/bin"
    path = f"{TOOLS}/bin:{env.get('PATH', with_docker)}"
    # While its copy of this file is recent, the CLI does not ask containers.dev for it.
    user = pwd.getpwuid(person.uid if person else os.getuid()).pw_name
    cache = Path(env.get("TMPDIR", tempfile.gettempdir()), f"devcontainercli-{user}")
    write_file, run = (person.write, person.execute) if person else (write, execute)
    write_file(cache / "control-manifest.json", '{"disallowedFeatures": [], "featureAdvisories": []}')
    return run(TOOLS / "bin/devcontainer", *arguments, env={**env, "PATH": path})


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
        return dev_containers_cli(command, *self._where, *rest, env=self._env)
