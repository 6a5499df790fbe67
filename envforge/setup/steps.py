"""Works out what setting up or removing takes, so that it can be said before it is done."""

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from envforge.common.files import write_text
from envforge.common.progress import SILENT, Progress
from envforge.engine.base import Engine
from envforge.engine.discovery import connect
from envforge.engine.docker import daemon
from envforge.engine.docker.connection import OLDEST_ENGINE, is_too_old
from envforge.engine.docker.location import (
    OWN_ENGINE_HOME,
    OWN_ENGINE_SETTINGS,
    OWN_ENGINE_SOCKET,
    engine_address,
    uses_own_engine,
)
from envforge.engine.errors import PODMAN_REMEDY, NoEngine
from envforge.errors import HostError
from envforge.host.settings import FORMAT_VERSION, Settings, setup_settings_path
from envforge.setup import own_engine, stand_in, system
from envforge.setup.clients import install_client, missing_clients
from envforge.setup.record import record, recorded

_AS_ROOT = "On Debian or Ubuntu for x86-64, `envforge setup` does this itself when run as root."
_INSTALL_BY_HAND = (
    "Install the missing programs with your package manager.\n"
    "The plugins are docker-buildx-plugin and docker-compose-plugin in Docker's own packages,\n"
    "and docker-buildx and docker-compose-v2 in Ubuntu's packages."
)


@dataclass(frozen=True)
class Step:
    description: str
    perform: Callable[[], object]


def setup_steps(settings: Settings, *, no_registry: bool, progress: Progress = SILENT) -> list[Step]:
    engine = _answering_engine(settings)
    _require_usable(engine)
    is_docker = engine is None or engine.program == "docker"
    is_ours = is_docker and (engine is None or (uses_own_engine() and _ours_runs()))
    lacks_base = (is_ours or no_registry) and not (engine and engine.images.find(stand_in.IMAGE))
    clients = missing_clients() if is_docker else []
    packages = [] if engine else system.missing_packages("runc")
    if lacks_base:
        packages += system.missing_packages("mmdebstrap")
    if engine and (packages or clients) and not system.can_install():
        names = ", ".join([*packages, *(program.description for program in clients)])
        remedy = _INSTALL_BY_HAND if is_docker else "Ask an administrator to install that package."
        raise HostError(f"this machine lacks {names}", remedy, _AS_ROOT)

    steps = []
    if packages:
        steps.append(
            Step(f"install {' and '.join(packages)} with apt", partial(_install, packages, settings))
        )
    for program in clients:
        steps.append(
            Step(f"install {program.target} from conda-forge", partial(install_client, program, settings))
        )
    if is_ours:
        steps += _recording(OWN_ENGINE_SETTINGS, stand_in=stand_in.IMAGE, network="host")
    if engine is None:
        steps.append(_engine_step(settings, progress))
    if lacks_base:
        steps.append(
            Step(
                f"make {stand_in.IMAGE}, a minimal Debian, if it is not there", partial(_make_base, settings)
            )
        )
    wanted = {"stand_in": stand_in.IMAGE, "registry": "none"} if no_registry else {}
    if engine and is_docker and not is_ours and not engine.has_bridge:
        wanted["network"] = "host"
    if no_registry or (wanted and settings.network != "host"):
        steps += _recording(setup_settings_path(), **wanted)
    return steps


def _answering_engine(settings: Settings) -> Engine | None:
    try:
        return connect(settings.engine)
    except NoEngine:
        return None


def _ours_runs() -> bool:
    # Only root may look at the daemon's process; anyone else goes by its pid file.
    return os.geteuid() != 0 or daemon.running_pid() is not None


def _require_usable(engine: Engine | None) -> None:
    if engine and engine.program == "podman":
        engine.require_usable()
    elif engine:
        if is_too_old(engine):
            remedy = (
                f"Upgrade the engine to {OLDEST_ENGINE} or newer. Setup does not upgrade a running engine."
            )
            raise HostError(f"Docker Engine {engine.version} is too old", remedy)
    elif engine_address():
        remedy = "Start that engine. To set up an engine here, unset DOCKER_HOST and use the default context."
        raise HostError(f"no Docker engine answers at {engine_address()}", remedy)
    elif not system.can_install():
        engines = f"Docker Engine {OLDEST_ENGINE} or newer, or Docker Desktop"
        remedy = f"Install and start {engines}, with buildx and compose."
        without_root = ["Without root, use Podman.", PODMAN_REMEDY] if sys.platform == "linux" else []
        raise HostError("no Docker engine answers", remedy, _AS_ROOT, *without_root)


def _engine_step(settings: Settings, progress: Progress) -> Step:
    start = f"start the engine at {OWN_ENGINE_SOCKET}, without changing the network or firewall"
    if user := os.environ.get("SUDO_USER"):
        start += f"; {user} may use the engine, which is equivalent to root access"
    if daemon.is_installed():
        return Step(start, partial(daemon.start, settings.client_variables()))
    unpack = f"unpack Debian's newest Docker engine that works here into {OWN_ENGINE_HOME}"
    return Step(f"{unpack}, and {start}", partial(own_engine.install, settings, progress))


def _install(packages: list[str], settings: Settings) -> None:
    record("packages", *packages)
    system.apt_install(packages, settings)


def _make_base(settings: Settings) -> None:
    if not connect(settings.engine).images.find(
        stand_in.IMAGE
    ):  # an engine that was only stopped has it still
        stand_in.bootstrap(settings)


def _recording(path: Path, **settings: str) -> list[Step]:
    lines = [f"{key}: {value}\n" for key, value in {"version": FORMAT_VERSION, **settings}.items()]
    text = "".join(["# Written by `envforge setup`. Your own config file overrules it.\n", *lines])
    if path.is_file() and path.read_bytes() == text.encode():
        return []
    listed = ", ".join(f"`{key}: {value}`" for key, value in settings.items())
    return [Step(f"record {listed} in {path}", partial(write_text, path, text))]


def removal_steps(settings: Settings) -> list[Step]:
    steps = []
    engine = _answering_engine(settings)
    if engine and not daemon.running_pid() and engine.images.find(stand_in.IMAGE):
        untag = partial(engine.images.remove, stand_in.IMAGE)
        steps.append(Step(f"remove the image {stand_in.IMAGE}", untag))
    if setup_settings_path().exists():
        steps.append(Step(f"delete {setup_settings_path()}", setup_settings_path().unlink))
    if not OWN_ENGINE_HOME.exists() or engine_address():
        return steps
    if os.geteuid() != 0:
        raise HostError(f"only root can remove what is in {OWN_ENGINE_HOME}", "Run this again as root.")
    if daemon.running_pid():
        steps.append(Step("stop the engine that envforge started, and its containers", daemon.stop))
    steps += [Step(f"delete {file}", Path(file).unlink) for file in recorded("files") if Path(file).exists()]
    if packages := [name for name in recorded("packages") if shutil.which(name, path="/usr/bin:/usr/sbin")]:
        # dpkg, unlike apt, refuses when something installed since depends on them.
        purge = partial(system.run, "dpkg", "--purge", *packages, settings=settings)
        steps.append(Step(f"remove the packages {' and '.join(packages)}", purge))
    contents = ", with all of that engine's images and volumes" if daemon.is_installed() else ""
    return [*steps, Step(f"delete {OWN_ENGINE_HOME}{contents}", partial(own_engine.delete, settings))]
