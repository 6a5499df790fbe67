"""Gathers the locked wheels that this machine has on disk, as a context for the build."""

import os
import shutil
from pathlib import Path

from envforge.common.hashing import file_sha256
from envforge.errors import HostError
from envforge.lock.framework_index import require_reachable
from envforge.lock.model import PipPins
from envforge.lock.wheels import local_files
from envforge.render.machine import Machine


def stage_wheels(pins: PipPins, machine: Machine) -> None:
    on_disk = list(local_files(machine.settings))
    staged = {}
    for package in pins.packages:
        named = [path for path in on_disk if path.name == package.file]
        match = next((path for path in named if file_sha256(path) == package.sha256), None)
        if match:
            staged[match.name] = match
        elif named and package.index:
            raise HostError(
                f"{named[0]} is not the file that the lock names: its hash differs",
                f"Replace the file, or accept it with `envforge lock --upgrade {package.name}`.",
            )
        elif package.index:
            require_reachable(package.name, str(package.version), machine.settings)
    shutil.rmtree(machine.wheels)
    machine.wheels.mkdir()
    for name, source in staged.items():
        _link_or_copy(source.resolve(), machine.wheels / name)


def _link_or_copy(source: Path, target: Path) -> None:
    """BuildKit does not follow a symbolic link out of a context."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
