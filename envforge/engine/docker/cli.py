"""The `docker` command and its plugins."""

import hashlib
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

from envforge.common.secrets import redacted
from envforge.common.text import last_lines
from envforge.engine.errors import RegistryError
from envforge.engine.process import run_captured

PLUGINS = ("buildx", "compose")
_REGISTRY_SECONDS = 20


def docker_cli(*arguments: str, timeout: float | None = None) -> subprocess.CompletedProcess[str]:
    return run_captured("docker", *arguments, timeout=timeout)


def is_installed() -> bool:
    return shutil.which("docker") is not None


def is_podmans_wrapper() -> bool:
    """The package podman-docker has a `docker` command that runs Podman."""
    return "podman" in docker_cli("--version").stdout.lower()


def server_version() -> str:
    return docker_cli("version", "--format={{.Server.Version}}").stdout.strip() if is_installed() else ""


def missing_plugins() -> list[str]:
    if not is_installed():
        return list(PLUGINS)
    with ThreadPoolExecutor() as pool:
        answers = pool.map(lambda name: docker_cli(name, "version"), PLUGINS)
    return [name for name, answer in zip(PLUGINS, answers, strict=True) if answer.returncode]


def plugin_version(name: str) -> str | None:
    version = re.search(r"\d+\.\d+\.\d+", docker_cli(name, "version").stdout)
    if version is None or version[0] == "0.0.0":  # as conda-forge's buildx calls itself
        return None
    return version[0]


def registry_digest(reference: str) -> str:
    """A digest is the hash of the manifest. With --format, buildx would fetch each platform's too."""
    command = ["docker", "buildx", "imagetools", "inspect", "--raw", reference]
    try:
        result = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_REGISTRY_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise RegistryError(f"no answer in {_REGISTRY_SECONDS} s") from None
    if result.returncode or not result.stdout:
        message = redacted(last_lines(result.stderr.decode(errors="replace"), 1))
        raise RegistryError(message or "the registry's answer is empty")
    return f"sha256:{hashlib.sha256(result.stdout).hexdigest()}"
