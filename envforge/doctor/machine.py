"""Whether this machine can build, and whether it can give a container a GPU."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from packaging.version import Version

from envforge.build.gpu_fit import newest_cuda_for
from envforge.common.words import listed
from envforge.doctor.findings import Finding
from envforge.doctor.sources import examine_sources
from envforge.errors import HostError
from envforge.host.engine import (
    OLDEST_ENGINE,
    SETUP_REMEDY,
    Engine,
    connect,
    docker_cli,
    is_too_old,
    missing_plugins,
    require_readable_state,
)
from envforge.host.engine_location import engine_is_remote
from envforge.host.gpus import TOOLKIT_REMEDY, Gpu, container_gpus, has_container_toolkit, host_gpus
from envforge.host.settings import load_settings
from envforge.plan.facts import toolchain

# Roughly what one build takes: the image, its layers in the build cache, and the downloads.
_GIGABYTES = {"CPU": 10, "CUDA": 30}
_OLDEST_COMPOSE = Version("2.24")


def examine_machine() -> list[Finding]:
    engine = None
    try:
        engine = connect()
        require_readable_state(engine)
        about_engine = _engine(engine)
    except HostError as error:
        about_engine = Finding("engine", "failed", error.cause, " ".join(error.advice))
    gpus = host_gpus()
    found = [about_engine, *_plugins(), _disk(engine), driver_finding(gpus), _toolkit(engine, gpus)]
    return found + examine_sources(load_settings(), engine)


def _engine(engine: Engine) -> Finding:
    described = f"Docker Engine {engine.version}" + ", rootless" * engine.rootless
    if is_too_old(engine):
        return Finding(
            "engine", "failed", f"{described} is too old", f"Upgrade it to {OLDEST_ENGINE} or newer."
        )
    return Finding("engine", "passed", described)


def _plugins() -> Iterator[Finding]:
    missing = missing_plugins()
    for name in ("buildx", "compose"):
        if name in missing:
            yield Finding(name, "failed", f"`docker {name}` does not run", SETUP_REMEDY)
            continue
        version = re.search(r"\d+\.\d+\.\d+", docker_cli(name, "version").stdout)
        if version is None or version[0] == "0.0.0":  # as conda-forge's buildx calls itself
            yield Finding(name, "passed", "it runs")
        elif name == "compose" and Version(version[0]) < _OLDEST_COMPOSE:
            remedy = f"Upgrade it to {_OLDEST_COMPOSE} or newer."
            yield Finding(name, "failed", f"version {version[0]} is too old", remedy)
        else:
            yield Finding(name, "passed", f"version {version[0]}")


def _disk(engine: Engine | None) -> Finding:
    if engine is None:
        return Finding("disk", "skipped", "there is no engine to say where its images are")
    folder = Path(engine.client.info()["DockerRootDir"])
    if engine_is_remote() or engine.is_desktop or not folder.parent.exists():
        return Finding("disk", "skipped", "the engine keeps its images on another machine")
    try:
        free = shutil.disk_usage(folder).free // 10**9
    except OSError as error:
        return Finding("disk", "skipped", f"{folder}: {error.strerror}")
    needs = listed(f"{gigabytes} GB for a {kind} image" for kind, gigabytes in _GIGABYTES.items())
    detail = f"{free} GB free in {folder}; allow {needs}"
    if free < min(_GIGABYTES.values()):
        return Finding("disk", "failed", detail, "Free some: try `docker builder prune`.")
    return Finding("disk", "passed", detail)


def driver_finding(gpus: tuple[Gpu, ...]) -> Finding:
    if not gpus and not shutil.which("nvidia-smi"):
        return Finding("driver", "skipped", "there is no NVIDIA driver; CUDA images still build and compile")
    if not gpus:
        return Finding("driver", "skipped", "nvidia-smi is installed, but lists no GPU; run it to see why")
    driver, newest = gpus[0].driver, newest_cuda_for(gpus[0].driver)
    names = listed(f"{gpus.count(gpu)} x {gpu}" for gpu in dict.fromkeys(gpus))
    runs = f"up to CUDA {newest}.x" if newest else "no CUDA from 11 on"
    return Finding("driver", "passed", f"{driver}, which runs {runs}; {names}")


def _toolkit(engine: Engine | None, gpus: tuple[Gpu, ...]) -> Finding:
    id = "container-toolkit"
    if engine is None:
        return Finding(id, "skipped", "there is no engine")
    if image := _native_image(engine):
        found = container_gpus(engine, image)
        if found.gpus:
            return Finding(id, "passed", f"a container was given {listed(map(str, found.gpus))}")
        return (
            Finding(id, "failed", found.why_none, TOOLKIT_REMEDY)
            if gpus
            else Finding(id, "skipped", found.why_none)
        )
    if not gpus:
        return Finding(id, "skipped", "this machine has no NVIDIA GPU")
    if has_container_toolkit() or "nvidia" in engine.client.info()["Runtimes"]:
        return Finding(id, "skipped", "it is installed, but there is no base image here yet to try it with")
    return Finding(id, "failed", "it is not installed, so containers get no GPU", TOOLKIT_REMEDY)


def _native_image(engine: Engine) -> str | None:
    """The id of a base, or of one of our images, that the engine runs with no emulation."""
    bases = filter(None, (load_settings().stand_in, toolchain().default_base))
    for image in [*map(engine.image, bases), *engine.client.images.list("envforge/*")]:
        if image and engine.platform and image.attrs["Architecture"] == engine.platform.arch:
            return image.id
    return None
