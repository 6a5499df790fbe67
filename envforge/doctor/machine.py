"""Whether this machine can build, and whether it can give a container a GPU."""

import os
import shutil
from collections.abc import Iterator

from packaging.version import Version

from envforge.build.hardware import newest_cuda_for
from envforge.common.text import join_words
from envforge.doctor.findings import Finding
from envforge.doctor.package_sources import examine_sources
from envforge.engine.base import Engine
from envforge.engine.discovery import connect, prefers_podman
from envforge.engine.docker.cli import PLUGINS, missing_plugins, plugin_version
from envforge.engine.docker.connection import OLDEST_ENGINE, is_too_old
from envforge.engine.errors import SETUP_REMEDY
from envforge.engine.podman.connection import PodmanEngine
from envforge.engine.podman.requirements import CDI_REMEDY, Obstacle, user_namespace_obstacle
from envforge.errors import HostError
from envforge.host.gpus import (
    TOOLKIT_REMEDY,
    Gpu,
    container_gpus,
    has_cdi_file,
    has_container_toolkit,
    host_gpus,
)
from envforge.host.machine import require_readable_state
from envforge.host.settings import load_settings
from envforge.plan.compat_data import toolchain

# Roughly what one build takes: the image, its layers in the build cache, and the downloads.
_GIGABYTES = {"CPU": 10, "CUDA": 30}
_OLDEST_COMPOSE = Version("2.24")


def examine_machine() -> list[Finding]:
    engine, settings = None, load_settings()
    try:
        engine = connect(settings.engine)
        require_readable_state(engine)
        about_engine = _engine(engine)
    except HostError as error:
        about_engine = Finding("engine", "failed", error.cause, " ".join(error.advice))
    gpus = host_gpus()
    is_podman = isinstance(engine, PodmanEngine) or (engine is None and prefers_podman(settings.engine))
    parts = _podman_requirements(engine) if is_podman else _plugins()
    found = [about_engine, *parts, _disk(engine), driver_finding(gpus), _toolkit(engine, gpus)]
    return found + examine_sources(settings, engine)


def _engine(engine: Engine) -> Finding:
    described = f"{engine.name} {engine.version}"
    if engine.rootless:
        described += ", rootless"
    if isinstance(engine, PodmanEngine):
        return _finding("engine", engine.version_obstacle, described)
    if is_too_old(engine):
        return Finding(
            "engine", "failed", f"{described} is too old", f"Upgrade the engine to {OLDEST_ENGINE} or newer."
        )
    return Finding("engine", "passed", described)


def _podman_requirements(engine: Engine | None) -> Iterator[Finding]:
    if os.geteuid() != 0:
        yield _finding("user-namespaces", user_namespace_obstacle(), "user namespaces are turned on")
    if not isinstance(engine, PodmanEngine):
        return
    if engine.rootless:
        yield _finding("subordinate-ids", engine.ids_obstacle, "your account has subordinate UIDs and GIDs")
    if engine.has_bridge:
        yield Finding("network", "passed", "containers get a network of their own")
    else:
        detail = (
            "containers use the host's network, because pasta, slirp4netns or /dev/net/tun is not available"
        )
        yield Finding("network", "skipped", detail)


def _finding(id: str, obstacle: Obstacle | None, if_sound: str) -> Finding:
    return (
        Finding(id, "failed", obstacle.cause, obstacle.remedy)
        if obstacle
        else Finding(id, "passed", if_sound)
    )


def _plugins() -> Iterator[Finding]:
    missing = missing_plugins()
    for name in PLUGINS:
        if name in missing:
            yield Finding(name, "failed", f"`docker {name}` does not run", SETUP_REMEDY)
            continue
        version = plugin_version(name)
        if version is None:
            yield Finding(name, "passed", f"`docker {name}` runs")
        elif name == "compose" and Version(version) < _OLDEST_COMPOSE:
            remedy = f"Upgrade compose to {_OLDEST_COMPOSE} or newer."
            yield Finding(name, "failed", f"version {version} is too old", remedy)
        else:
            yield Finding(name, "passed", f"version {version}")


def _disk(engine: Engine | None) -> Finding:
    if engine is None:
        return Finding("disk", "skipped", "there is no engine, so the disk for images is unknown")
    folder = engine.data_folder
    if engine.is_remote or engine.is_desktop or not folder.parent.exists():
        return Finding("disk", "skipped", "the engine keeps its images on another machine")
    try:
        free = shutil.disk_usage(folder).free // 10**9
    except OSError as error:
        return Finding("disk", "skipped", f"{folder}: {error.strerror}")
    needs = join_words(f"{gigabytes} GB for a {kind} image" for kind, gigabytes in _GIGABYTES.items())
    detail = f"{free} GB free in {folder}; allow {needs}"
    if free < min(_GIGABYTES.values()):
        return Finding(
            "disk", "failed", detail, f"Free some space, for example with `{engine.prune_command}`."
        )
    return Finding("disk", "passed", detail)


def driver_finding(gpus: tuple[Gpu, ...]) -> Finding:
    if not gpus and not shutil.which("nvidia-smi"):
        return Finding("driver", "skipped", "there is no NVIDIA driver; CUDA images still build and compile")
    if not gpus:
        return Finding("driver", "skipped", "nvidia-smi is installed, but lists no GPU; run it to see why")
    driver, newest = gpus[0].driver, newest_cuda_for(gpus[0].driver)
    names = join_words(f"{gpus.count(gpu)} x {gpu}" for gpu in dict.fromkeys(gpus))
    runs = f"up to CUDA {newest}.x" if newest else "only CUDA versions before 11"
    return Finding("driver", "passed", f"{driver}, which runs {runs}; {names}")


def _toolkit(engine: Engine | None, gpus: tuple[Gpu, ...]) -> Finding:
    id = "container-toolkit"
    if engine is None:
        return Finding(id, "skipped", "there is no engine")
    is_podman = isinstance(engine, PodmanEngine)
    remedy = CDI_REMEDY if is_podman else TOOLKIT_REMEDY
    if image := _native_image(engine):
        found = container_gpus(engine, image)
        if found.gpus:
            return Finding(id, "passed", f"a container was given {join_words(map(str, found.gpus))}")
        if gpus:
            return Finding(id, "failed", found.why_none, remedy)
        return Finding(id, "skipped", found.why_none)
    if not gpus:
        return Finding(id, "skipped", "this machine has no NVIDIA GPU")
    if is_podman and not has_cdi_file():
        return Finding(id, "failed", "no CDI file describes the GPU, so containers get none", remedy)
    if is_podman or has_container_toolkit() or "nvidia" in engine.runtimes:
        return Finding(
            id, "skipped", "the toolkit is installed, but there is no base image yet to test it with"
        )
    return Finding(id, "failed", "the toolkit is not installed, so containers get no GPU", TOOLKIT_REMEDY)


def _native_image(engine: Engine) -> str | None:
    """The id of a base, or of one of our images, that the engine runs with no emulation."""
    bases = filter(None, (load_settings().stand_in, toolchain().default_base))
    for image in [*map(engine.images.find, bases), *engine.images.matching("envforge/*")]:
        if image and engine.platform and image.platform == str(engine.platform):
            return image.id
    return None
