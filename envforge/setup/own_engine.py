"""The engine that `setup` installs where there is none: Debian's, kept in one folder."""

import shutil
from pathlib import Path

from envforge.common.progress import Progress
from envforge.engine.docker import daemon
from envforge.engine.docker.connection import OLDEST_ENGINE
from envforge.engine.docker.location import OWN_ENGINE_HOME
from envforge.errors import HostError
from envforge.host.settings import Settings
from envforge.setup import engine_packages, system


def install(settings: Settings, progress: Progress) -> None:
    """Leaves the newest engine that starts on this machine running."""
    faults = []
    for suite in engine_packages.suites(settings):
        try:
            engine_packages.unpack(suite, daemon.PROGRAMS, settings)
            daemon.start(settings.client_variables())
        except HostError as error:
            faults.append(f"From {suite}: {error}")
            shutil.rmtree(daemon.PROGRAMS, ignore_errors=True)
        else:
            for fault in faults:
                progress.note(f"a newer engine did not work, so the engine from {suite} is used. {fault}")
            return
    remedy = (
        f"Fix the errors above, or install Docker Engine {OLDEST_ENGINE} or newer from Docker's packages."
    )
    raise HostError("no Docker engine from Debian works on this machine", *faults, remedy)


def delete(settings: Settings) -> None:
    """Whatever is still mounted goes first, so that deleting cannot reach into someone's folder."""
    folders = (OWN_ENGINE_HOME.resolve(), daemon.RUNTIME)
    points = [Path(line.split()[4]) for line in Path("/proc/self/mountinfo").read_text().splitlines()]
    for point in reversed(points):
        if any(folder in point.parents for folder in folders):
            system.run("umount", point, settings=settings)
    for folder in filter(Path.exists, folders):
        shutil.rmtree(folder)
