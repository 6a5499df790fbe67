"""Where a build fetches from, and which of those places is out of this machine's reach."""

import re
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from urllib3.exceptions import InsecureRequestWarning

from envforge.build.built_image import BASE_LABEL
from envforge.common.secrets import redacted
from envforge.doctor.findings import Finding
from envforge.doctor.network import (
    NO_ANSWER,
    SECONDS,
    NetworkFault,
    Reason,
    obstacle_to_image,
    obstacle_to_url,
)
from envforge.engine.base import Engine
from envforge.engine.errors import EngineRefused
from envforge.engine.model import ContainerSpec
from envforge.frameworks import FRAMEWORKS
from envforge.frameworks.data import framework_facts
from envforge.host.conda_channels import package_url
from envforge.host.network import network_settings
from envforge.host.settings import Settings
from envforge.lock.base_image import mirrored
from envforge.plan.compat_data import toolchain
from envforge.render.compose_overrides import INPUTS_LABEL
from envforge.spec.compatibility import CPU

_REMEDIES: dict[Reason, str] = {
    "no route": "In your config, set `{}` to a reachable mirror, or set `http_proxy` and `https_proxy`.",
    "proxy": "Check `http_proxy` and `https_proxy` and their password, or add the host to `no_proxy`.",
    "certificate": "Set `ca_bundle` to a file with the certificate's CA, and check the host in `{}`.",
    "password": "Write the user and password in `{}`, as in https://user:password@host/path.",
    "loopback": "Set `network: host` in your config; with rootless Docker, use a non-loopback address.",
    "wrong answer": "Check the address in `{}`.",
}
_ENGINES_OWN = "The engine pulls by itself, so the proxy and `ca_bundle` in your config do not apply."
_REGISTRY_REMEDIES: dict[Reason, str] = {
    "no route": f"{_ENGINES_OWN} Set `{{}}`, give the engine a proxy, or run `envforge setup --no-registry`.",
    "proxy": f"{_ENGINES_OWN} Check the proxy in the engine's daemon.json or service.",
    "certificate": f"{_ENGINES_OWN} Put the CA in /etc/docker/certs.d/HOST/ca.crt.",
    "password": "Run `docker login` for that registry, and check the path in `{}`.",
    "wrong answer": _REMEDIES["wrong answer"],
}
_APT_SECONDS = 60
# As in runtime/install/mirror-apt.
_OWN_ARCHIVE = re.compile(r"https?://[^/]*\.(\w+)\.[a-z]+/(?P<archive>\1(-security)?)(?=/dists/)")


@dataclass(frozen=True)
class Endpoint:
    id: str
    setting: str
    address: str
    ask: Callable[[], NetworkFault | None]
    needed_by: str = ""
    """Which specs need it, unless all of them do."""


def examine_sources(settings: Settings, engine: Engine | None) -> list[Finding]:
    # Docker Desktop's builds reach this machine's loopback by another name; a rootless engine's cannot.
    if engine and (engine.is_desktop or not engine.has_bridge):
        settings = settings.model_copy(update={"network": "host"})
    elif engine and not engine.can_reach_loopback:
        settings = settings.model_copy(update={"network": "default"})
    base = _local_base(settings, engine) if engine else None
    entries = [
        _registry(settings, engine, has_base=base is not None),
        *_apt(_apt_uris(base, engine) if engine and base else "", settings),
        *_indexes(settings),
    ]
    with network_settings(settings), warnings.catch_warnings():
        warnings.simplefilter("ignore", InsecureRequestWarning)  # the user asked to trust those hosts
        obstacles = _ask_together([entry for entry in entries if isinstance(entry, Endpoint)])
    return [_finding(entry, obstacles) if isinstance(entry, Endpoint) else entry for entry in entries]


def _local_base(settings: Settings, engine: Engine) -> str | None:
    """A base that was pulled by its digest has no tag, so an image that was built on one counts too."""
    name = settings.stand_in or toolchain().default_base
    names = (name, mirrored(name, settings))
    built = engine.images.with_labels(BASE_LABEL, INPUTS_LABEL)
    on_it = (image.id for image in built if image.labels[BASE_LABEL].partition("@")[0] in names)
    return next(filter(engine.images.find, names), None) or next(on_it, None)


def _ask_together(sources: Sequence[Endpoint]) -> dict[str, NetworkFault | None]:
    """In threads that nothing waits for at the end, as looking up a name cannot be given a time limit."""
    obstacles: dict[str, NetworkFault | None] = {source.id: NO_ANSWER for source in sources}

    def ask(source: Endpoint) -> None:
        obstacles[source.id] = source.ask()

    threads = [threading.Thread(target=ask, args=[source], daemon=True) for source in sources]
    deadline = time.monotonic() + SECONDS + 1
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    return dict(obstacles)


def _finding(source: Endpoint, obstacles: Mapping[str, NetworkFault | None]) -> Finding:
    obstacle = obstacles[source.id]
    if obstacle is None:
        return Finding(redacted(source.id), "passed", redacted(f"{source.address} answers"))
    if obstacle.reason == "untried":
        return Finding(redacted(source.id), "skipped", obstacle.seen)
    detail = f"{source.address} is out of reach: {obstacle.reason} ({obstacle.seen})"
    remedies = _REGISTRY_REMEDIES if source.id == "registry" else _REMEDIES
    return Finding(
        redacted(source.id),
        "skipped" if source.needed_by else "failed",
        redacted(f"{detail}. Only {source.needed_by} needs it" if source.needed_by else detail),
        remedies[obstacle.reason].format(source.setting),
    )


def _registry(settings: Settings, engine: Engine | None, *, has_base: bool) -> Endpoint | Finding:
    if settings.registry == "none":
        return Finding("registry", "skipped", "`registry: none` forbids pulls")
    if engine is None:
        return Finding("registry", "skipped", "there is no engine to contact the registry")
    # A stand-in that is here may be in no registry.
    absent_stand_in = None if has_base else settings.stand_in
    image = mirrored(absent_stand_in or toolchain().default_base, settings)
    setting = "stand_in" if absent_stand_in else "registry_mirror"
    needed_by = "a spec whose base is not on this machine" if has_base else ""
    return Endpoint("registry", setting, image, partial(obstacle_to_image, image, engine), needed_by)


def _apt_uris(base: str, engine: Engine) -> str:
    command = ["apt-get", "update", "--print-uris"]
    try:
        return engine.runner.run(ContainerSpec(base, user="0"), command, _APT_SECONDS).output
    except EngineRefused:  # the base has no apt
        return ""


def _apt(listing: str, settings: Settings) -> Sequence[Endpoint | Finding]:
    """One file of each archive that the base names; or with no base, the mirror's own page."""
    releases: dict[str, str] = {}
    for url in re.findall(r"^'(https?://\S+/InRelease)'", listing, re.MULTILINE):
        own = _OWN_ARCHIVE.match(url)
        if own and own["archive"] in settings.apt_mirror:
            url = settings.apt_mirror[own["archive"]] + url[own.end() :]
        releases.setdefault(url.partition("/dists/")[0], url)
    if not releases and "debian" in settings.apt_mirror:
        return [_web("apt", "apt_mirror", settings.apt_mirror["debian"], "/", settings, must_exist=False)]
    return [
        _web(f"apt:{number}" if number > 1 else "apt", "apt_mirror", root, url.removeprefix(root), settings)
        for number, (root, url) in enumerate(sorted(releases.items(), key=_is_security), 1)
    ] or [Finding("apt", "skipped", "there is no base image yet, so its apt archive is unknown")]


def _is_security(release: tuple[str, str]) -> bool:
    return "-security/" in release[1]


def _indexes(settings: Settings) -> Iterator[Endpoint]:
    import pypi_simple  # slow to import

    web = partial(_web, settings=settings)
    channel = package_url("conda-forge", "", settings).rstrip("/")
    yield web("conda", "conda_mirror", channel, "/noarch/repodata.json")
    # Every image has pip, and uv asks each of these indexes for it.
    main, extras = (
        settings.pip_index or pypi_simple.PYPI_SIMPLE_ENDPOINT.rstrip("/"),
        settings.pip_extra_indexes,
    )
    yield web("pypi", "pip_index", main, "/pip/", must_exist=not extras)
    for number, url in enumerate(extras, 2):
        yield web(f"pypi:{number}", "pip_extra_indexes", url, "/pip/", must_exist=False)
    for name, framework in FRAMEWORKS.items():
        index = framework.index(framework_facts(name).default_cuda or CPU)
        setting, needed_by = str(index.mirror_setting), f"a {name} wheel that is not on PyPI or on disk"
        package = framework.distribution(str(index.compute_platform))
        root = getattr(settings, setting) or index.root
        yield web(f"{name}-index", setting, root, f"/{index.path}/{package}/", needed_by=needed_by)
    for name, url in settings.indexes.items():
        needed_by = "a spec that names this index"
        yield web(f"index:{name}", f"indexes.{name}", url, "/", must_exist=False, needed_by=needed_by)
    for prefix, url in settings.git_mirrors.items():
        needed_by = "a spec with such a git URL"
        yield web(f"git:{prefix}", "git_mirrors", url, "", must_exist=False, needed_by=needed_by)


def _web(
    id: str,
    setting: str,
    root: str,
    path: str,
    settings: Settings,
    *,
    must_exist: bool = True,
    needed_by: str = "",
) -> Endpoint:
    is_index = setting not in ("apt_mirror", "conda_mirror", "git_mirrors")
    ask = partial(obstacle_to_url, root + path, settings, must_exist=must_exist, is_index=is_index)
    return Endpoint(id, setting, root, ask, needed_by)
