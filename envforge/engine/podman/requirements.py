"""What Podman needs from the machine, and what to ask an administrator for."""

import getpass
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from envforge.errors import HostError

CDI_REMEDY = (
    "Ask an administrator to install NVIDIA's Container Toolkit, and to run "
    "`nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml`, now and after each change of the driver."
)
# Each of these turns user namespaces off when it is 0. The second is Debian's and Ubuntu's.
_SWITCHES = {"user.max_user_namespaces": 15000, "kernel.unprivileged_userns_clone": 1}
_APPARMOR = "kernel.apparmor_restrict_unprivileged_userns"


@dataclass(frozen=True)
class Obstacle:
    cause: str
    remedy: str


def user_namespace_obstacle() -> Obstacle | None:
    for name, wanted in _SWITCHES.items():
        if _sysctl(name) == "0":
            return Obstacle(
                f"user namespaces are turned off, because {name} is 0",
                f"Ask an administrator to run `sysctl -w {name}={wanted}` "
                "and to save the setting in /etc/sysctl.d.",
            )
    return None


def subordinate_ids_obstacle() -> Obstacle:
    """For a Podman that has found no IDs besides the user's own."""
    if not shutil.which("newuidmap"):
        return Obstacle(
            "this machine has no newuidmap program, which gives Podman your subordinate UIDs",
            "Ask an administrator to install the package uidmap (Debian, Ubuntu) or shadow-utils (Red Hat).",
        )
    ranges = "--add-subuids FIRST-LAST --add-subgids FIRST-LAST"
    return Obstacle(
        "your account has no subordinate UIDs and GIDs, which Podman needs for the users inside an image",
        f"Ask an administrator to run `usermod {ranges} {_user_name()}` with a free range of 65536 IDs.\n"
        "Then run `podman system migrate`.",
    )


def failure_to_start(printed: str) -> HostError:
    obstacle = user_namespace_obstacle() if os.geteuid() else None
    if not obstacle and "newuidmap" in printed:
        obstacle = subordinate_ids_obstacle()
    if obstacle:
        return HostError(f"Podman does not start: {obstacle.cause}", obstacle.remedy)
    remedy = "Run `podman info`, and correct what it reports."
    if os.geteuid() and _sysctl(_APPARMOR) == "1":
        remedy += (
            "\nAppArmor lets only known programs make user namespaces here. If you installed Podman, "
            "ask an administrator for the system's package."
        )
    return HostError("Podman does not start", printed, remedy)


def _sysctl(name: str) -> str | None:
    try:
        return Path("/proc/sys", *name.split(".")).read_text().strip()
    except OSError:
        return None


def _user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "YOUR-NAME"
