"""Gathers the locked wheels that this machine has on disk, as a context for the build."""

import os
import shutil
from pathlib import Path

from envforge.common.hashing import large_file_sha256
from envforge.errors import HostError
from envforge.host.machine import Machine
from envforge.lock.framework_index import published
from envforge.lock.model import Pins
from envforge.lock.wheels import local_files
from envforge.plan.model import IndexWheel, Plan


def stage_wheels(plan: Plan, pins: Pins, machine: Machine) -> None:
    index = plan.framework.index if plan.framework else None
    on_disk = list(local_files(machine.settings))
    if index and index.is_file:
        on_disk.insert(0, Path(index.root))
    staged = {}
    for package in (*pins.pip.packages, *pins.extensions):
        is_frameworks = package.index and not plan.requests.index_of(package.name)
        named = [path for path in on_disk if path.name == package.file]
        match = next((path for path in named if large_file_sha256(path) == package.sha256), None)
        if match:
            staged[match.name] = match
        elif named and index and is_frameworks and (index.is_file or index.label):
            raise HostError(
                f"{named[0]} is not the file that the lock names: its hash differs",
                f"Replace the file, or accept it with `envforge lock --upgrade {package.name}`.",
            )
        elif index and is_frameworks:
            # Found out now, and not after the conda packages are installed.
            published(
                IndexWheel(package.name, str(package.version), index), plan.project.platform, machine.settings
            )
    shutil.rmtree(machine.wheels)
    machine.wheels.mkdir()
    for name, source in staged.items():
        link_or_copy(source.resolve(), machine.wheels / name)


def link_or_copy(source: Path, target: Path) -> None:
    """BuildKit does not follow a symbolic link out of a context."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
