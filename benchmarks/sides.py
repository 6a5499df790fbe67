"""The two sides of the comparison. Each method does one piece of work, checks it, and returns its seconds."""

import itertools
import os
import re
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from support.cli import TOOLS, Result, docker, envforge, execute, write
from support.dev_container import WAIT_FOR_HEADERS, stopping_afterwards

from envforge.frameworks.data import framework_facts
from envforge.host.settings import load_settings

Measurement = tuple[str, float, float]
"""The work, our figure, and the figure that it is compared with."""

Runner = Callable[..., Result]

_EDITS = 3
HERE = Path(__file__).parent
_NEW_NUMBERS = itertools.count(1)


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    started = time.monotonic()
    result = work().ok()
    return time.monotonic() - started, result


def require(condition: object, fault: str) -> None:
    if not condition:
        raise SystemExit(f"the benchmark's own check failed: {fault}")


class Side:
    def __init__(self, scratch: Path) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        shutil.copytree(HERE / "project", self.folder, dirs_exist_ok=True)
        self.image = ""
        self._number = 0

    def build(self) -> float:
        raise NotImplementedError

    def run(self, *command: str) -> Result:
        raise NotImplementedError

    def build_cold(self, torch: str = "2.13.0+cpu") -> float:
        forget_everything()
        seconds = self.build()
        version = self.run("python", "-c", "import torch, numpy; print(torch.__version__)").ok().out
        require(version.strip() == torch, f"the image has torch {version}")
        return seconds

    def add_package(self, name: str) -> float:
        listed = self.folder / "requirements.txt"
        write(listed, f"{listed.read_text()}{name}\n")
        seconds = self.build()
        self.run("python", "-c", f"import {name}").ok()
        return seconds

    def edit_and_run(self, run: Runner) -> float:
        """No cache has seen the edit before."""
        self._number, source = next(_NEW_NUMBERS), self.folder / "op.cpp"
        write(source, re.sub(r"a \+ \d+", f"a + {self._number}", source.read_text()))
        return self.run_extension(run)

    def run_extension(self, run: Runner) -> float:
        seconds, result = timed(lambda: run("python", "run.py"))
        require(result.out.split()[-1:] == [str(self._number)], f"the extension gave {result.out}")
        return seconds

    @property
    def gigabytes(self) -> float:
        return int(docker("inspect", "--format={{.Size}}", self.image)) / 1e9


class PipBaseline(Side):
    dockerfile = "Dockerfile"

    def build(self) -> float:
        settings, self.image = load_settings(), "benchmark-baseline"
        wheels = next(iter(settings.wheel_folders), None)
        torch_from = (
            "--find-links=/wheels" if wheels else f"--extra-index-url={framework_facts('torch').index}/cpu"
        )
        flags = [
            *(f"--tag={self.image}", f"--file={HERE}/baseline/{self.dockerfile}", "--network=host"),
            *(f"--build-arg=BASE={settings.stand_in}", f"--build-arg=TORCH_FROM={torch_from}"),
            *(f"--build-context=tools={TOOLS}", f"--build-context=wheels={wheels or HERE / 'baseline'}"),
            f"--secret=id=ca,src={settings.ca_bundle or '/etc/ssl/certs/ca-certificates.crt'}",
        ]
        return timed(lambda: execute("docker", "buildx", "build", *flags, self.folder))[0]

    def run(self, *command: str) -> Result:
        volumes = (f"--volume={self.folder}:/workspace", "--volume=benchmark-cache:/root/.cache")
        return execute(
            "docker", "run", "--rm", "--pull=never", "--network=host", *volumes, self.image, *command
        )


class UvBaseline(PipBaseline):
    dockerfile = "Dockerfile.uv"


class Envforge(Side):
    def __init__(self, scratch: Path, keys: str = "python: 3.11\ntorch: 2.13.0") -> None:
        super().__init__(scratch)
        write(self.folder / "envforge.yaml", f"packages: {{files: [requirements.txt]}}\n{keys}\n")

    def build(self) -> float:
        seconds, result = timed(lambda: envforge("build", self.folder, "--no-verify", "--json"))
        self.image = next(iter(result.variants.values()))["image"]
        return seconds

    def run(self, *command: str) -> Result:
        return envforge("run", self.folder, "--", *command)

    def edit_loop(self) -> dict[str, float]:
        """In the container that stays up. The first compile also starts that container."""

        def in_container(*command: str) -> Result:
            return envforge("exec", self.folder, "--", *command)

        with stopping_afterwards(self.folder):
            started = time.monotonic()
            figures = {"first": self.edit_and_run(in_container)}
            in_container("sh", "-c", WAIT_FOR_HEADERS).ok()
            figures["header"] = time.monotonic() - started
            figures["edit"] = statistics.median(self.edit_and_run(in_container) for _ in range(_EDITS))
            figures["again"] = self.run_extension(in_container)
        return figures | {"edit with run": self.edit_and_run(self.run)}

    def verify(self) -> float:
        seconds, result = timed(lambda: envforge("verify", self.folder, "--json"))
        require(set(result.statuses.values()) == {"passed"}, f"not every check ran: {result.statuses}")
        return seconds

    def build_unchanged(self) -> float:
        seconds, result = timed(lambda: envforge("build", self.folder, "--json"))
        ran = [name for name, check in result.checks.items() if not check.get("reused")]
        require(ran == ["workspace"], f"these checks ran again: {ran}")  # that one is never reused
        return seconds


def forget_everything() -> None:
    """All but the base image. The engine and these folders are the benchmark's own."""
    base = docker("images", "--quiet", load_settings().stand_in)
    execute("docker", "rmi", "--force", *set(docker("images", "--quiet").split()) - {base})
    docker("volume", "prune", "--all", "--force")
    docker("builder", "prune", "--all", "--force")
    for variable in ("ENVFORGE_STATE", "XDG_CACHE_HOME"):
        shutil.rmtree(os.environ[variable], ignore_errors=True)
    os.sync()  # or this side would wait for the other's writes
