"""The operating system: what it is, and running its programs."""

import os
import platform
import shlex
import shutil
import subprocess
from pathlib import Path

from envforge.common.secrets import redacted
from envforge.common.text import last_lines
from envforge.errors import HostError
from envforge.host.settings import Settings
from envforge.render.runtime_files import RUNTIME


def release() -> dict[str, str]:
    try:
        return platform.freedesktop_os_release()
    except OSError:
        return {}


def can_install() -> bool:
    """Whether we are root on Debian, Ubuntu or a relative, with the processor that our downloads are for."""
    family = f"{release().get('ID', '')} {release().get('ID_LIKE', '')}".split()
    return bool({"debian", "ubuntu"} & set(family)) and os.geteuid() == 0 and platform.machine() == "x86_64"


def run(*command: str | Path, settings: Settings, cwd: Path | None = None) -> str:
    variables = {
        **os.environ,
        **settings.client_variables(),
        "DEBIAN_FRONTEND": "noninteractive",
        "LC_ALL": "C",
    }
    result = subprocess.run(
        command,
        cwd=cwd,
        env=variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if result.returncode:
        raise HostError(
            f"`{command[0]}` failed with status {result.returncode}",
            redacted(last_lines(result.stdout + result.stderr)),
            "Fix the error above, and run `envforge setup` again.",
        )
    return result.stdout


def missing_packages(*programs: str) -> list[str]:
    """Each program here has the name of its package."""
    return [name for name in programs if not shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")]


def apt_install(packages: list[str], settings: Settings) -> None:
    run("apt-get", "update", settings=settings)
    # A machine that has just booted may still be updating itself.
    wait = ("-o", "DPkg::Lock::Timeout=300")
    run("apt-get", *wait, "install", "--yes", "--no-install-recommends", *packages, settings=settings)


def mmdebstrap(*arguments: str | Path, settings: Settings) -> None:
    run("mmdebstrap", "--quiet", *_apt_hooks(settings), *arguments, settings=settings)


def _apt_hooks(settings: Settings) -> list[str]:
    """mmdebstrap's own options for a mirror and for certificates would stay in what it makes."""
    # mmdebstrap ignores the machine's apt settings, and a mirror that is frozen in time needs these two.
    dates = "Acquire::Check-Valid-Until Acquire::Check-Date"
    hooks = [f'--setup-hook=apt-config dump {dates} >>"$MMDEBSTRAP_APT_CONFIG"']
    if settings.ca_bundle:
        # A copy, since apt downloads as a user of its own, who may not be able to read the original.
        hooks.append(f'--setup-hook=install -m 644 {shlex.quote(str(settings.ca_bundle))} "$1/ca-bundle"')
        hooks.append(
            r'--setup-hook=echo "Acquire::https::CAInfo \"$1/ca-bundle\";" >>"$MMDEBSTRAP_APT_CONFIG"'
        )
        hooks.append('--customize-hook=rm "$1/ca-bundle"')
    if settings.apt_mirror:
        script = shlex.quote(str(RUNTIME / "install/mirror-apt"))
        sources, original = '"$1/etc/apt/sources.list"', '"$1/etc/apt/sources.original"'
        hooks.append(f"--setup-hook=cp {sources} {original} && sh {script} {sources}")
        hooks.append(f"--customize-hook=mv {original} {sources}")
    return hooks
