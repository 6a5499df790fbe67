"""The Docker engine's programs, taken out of Debian's packages."""

import re
import shutil
import tempfile
from pathlib import Path

from envforge.host.settings import Settings
from envforge.setup import system

THIS_RELEASE = "this machine's release"
_PACKAGES = ("docker.io", "containerd", "tini")
# Only these go on the daemon's PATH: Debian 13's runc needs a newer glibc than Debian 12 has.
_PROGRAMS = {
    "dockerd": "dockerd",
    "docker-proxy": "docker-proxy",
    "containerd": "containerd",
    "containerd-shim-runc-v2": "containerd-shim-runc-v2",
    "tini-static": "docker-init",
}


def suites(settings: Settings) -> list[str]:
    """Where an engine can come from, the newest first."""
    system.run("apt-get", "update", settings=settings)
    policy = system.run("apt-cache", "policy", "docker.io", settings=settings)
    candidate = re.search(r"Candidate: (?:\d+:)?(\d+)", policy)
    if candidate and int(candidate[1]) >= 24:
        return ["testing", THIS_RELEASE, "trixie"]
    return ["testing", "trixie"]


def unpack(suite: str, folder: Path, settings: Settings) -> None:
    """Unpacked, not installed: the packages would start a service that rewrites the firewall."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as name:
        root, draft = Path(name, "root"), Path(name, "bin")
        Path(name).chmod(0o755)  # apt downloads as a user of its own
        if suite == THIS_RELEASE:
            _extract_with_apt(root, settings)
        else:
            include = f"--include={','.join(_PACKAGES)}"
            system.mmdebstrap("--variant=extract", include, suite, root, settings=settings)
        draft.mkdir()
        for program, target in _PROGRAMS.items():
            for path in root.glob(f"**/*bin/{program}"):
                shutil.copy(path, draft / target)
        # A program that is missing, or that needs a newer glibc, must not wait for the first container.
        for target in _PROGRAMS.values():
            flag = "-v" if target.startswith("containerd-shim") else "--version"
            system.run("env", draft / target, flag, settings=settings)
        draft.rename(folder)


def _extract_with_apt(root: Path, settings: Settings) -> None:
    root.mkdir()
    system.run("apt-get", "download", *_PACKAGES, cwd=root, settings=settings)
    for package in root.glob("*.deb"):
        system.run("dpkg-deb", "--extract", package, root, settings=settings)
