"""Running envforge and docker as a user would."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from envforge.common.workspace_files import workspace_files

REPOSITORY = Path(__file__).parents[2]
TOOLS = REPOSITORY / ".venv/tools"
ENVFORGE = (sys.executable, "-m", "envforge")
UV = Path(sys.executable).with_name("uv")


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def environment(self):
        (only,) = json.loads(self.out)["environments"]
        return only

    @property
    def variants(self):
        return {environment["name"]: environment for environment in json.loads(self.out)["environments"]}

    @property
    def checks(self):
        return {check["id"]: check for check in self.environment["checks"]}

    @property
    def statuses(self):
        return {id: check["status"] for id, check in self.checks.items()}

    def ok(self):
        assert self.status == 0, self.out + self.err
        return self

    def fails(self, status, *phrases):
        """Requires that exit status, and each phrase on standard error."""
        assert self.status == status, self.out + self.err
        for phrase in phrases:
            assert phrase in self.err, f"{phrase!r} is not in:\n{self.err}"
        return self


def execute(*command, cwd=None, env=None, stdin="", timeout=1500):
    done = subprocess.run(
        [*map(str, command)],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        input=stdin,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    return Result(done.returncode, done.stdout, done.stderr)


def envforge(*arguments, **options):
    return execute(*ENVFORGE, *arguments, **options)


def docker(*arguments, **options):
    return execute("docker", *arguments, **options).ok().out.strip()


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def copy_of_checkout(copy):
    """To install from, since a build leaves files in its source."""
    for file in workspace_files(REPOSITORY):
        if (REPOSITORY / file).is_file():
            (copy / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / file, copy / file)
    return copy


def snapshot(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }
