"""Solving conda packages with rattler, for the image and not for this machine."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from rattler import (
    BuildString,
    Gateway,
    GenericVirtualPackage,
    MatchSpec,
    PackageName,
    PathsJson,
    RepoDataRecord,
    Version,
    solve,
)
from rattler.exceptions import AuthenticationStorageError, GatewayError, InvalidMatchSpecError, SolverError
from rattler.networking import Client

from envforge.common.secrets import redacted
from envforge.common.text import join_words
from envforge.errors import HostError, InputError
from envforge.host.conda_channels import conda_channel
from envforge.host.folders import HOME_REMEDY, cache_failure
from envforge.host.network import network_settings
from envforge.host.settings import NETWORK_REMEDY, Settings
from envforge.lock.conflicts import no_solution
from envforge.lock.model import CondaPackage, CondaPins
from envforge.lock.solve_requests import CondaSolveRequest
from envforge.plan.model import Request

_DISTRIBUTION = re.compile(r"site-packages/([^/-]+)-([^/-]+)(?:-py[^/]*)?\.(?:dist|egg)-info(?:/|$)")


def solve_conda(
    solve_request: CondaSolveRequest, keep: Sequence[CondaPackage], settings: Settings
) -> CondaPins:
    """Packages in `keep` stay as they are, unless the question rules that out."""
    try:
        packages = _within_pip_limits(solve_request, keep, settings)
    except InputError:
        if not any(request.fallback for request in solve_request.requests):
            raise
        looser = tuple(replace(r, text=r.fallback or r.text) for r in solve_request.requests)
        packages = _within_pip_limits(replace(solve_request, requests=looser), keep, settings)
    needed = (package for package in packages if package.name not in solve_request.in_base)
    return CondaPins(
        inputs=solve_request.inputs, packages=tuple(sorted(needed, key=lambda package: package.name))
    )


def _within_pip_limits(
    solve_request: CondaSolveRequest, keep: Sequence[CondaPackage], settings: Settings
) -> list[CondaPackage]:
    try:
        with network_settings(settings):
            constraints = solve_request.constraints
            while True:
                packages = asyncio.run(_solve(solve_request, constraints, keep, settings))
                needed = [
                    limit
                    for limit in _limits_for(packages, solve_request.pip_limits)
                    if limit not in constraints
                ]
                if not needed:
                    return packages
                constraints += tuple(needed)
    except (SolverError, InvalidMatchSpecError) as error:
        raise no_solution("conda", solve_request.requests + constraints, str(error)) from None
    except AuthenticationStorageError as error:
        raise HostError(f"cannot solve conda packages: {error}", HOME_REMEDY) from None
    except (GatewayError, OSError) as error:
        said = redacted(str(error))
        cause = f"cannot read the conda channel {join_words(solve_request.channels, 'or')}"
        raise cache_failure(said) or HostError(cause, said, NETWORK_REMEDY.format("conda_mirror")) from None


def _limits_for(packages: list[CondaPackage], pip_limits: tuple[Request, ...]) -> Iterator[Request]:
    """Constraints on the packages that provide a version which pip is told not to have."""
    for request in pip_limits:
        specifier = Requirement(request.text).specifier
        for package in packages:
            if request.name in package.provides and not specifier.contains(
                package.provides[request.name], prereleases=True
            ):
                versions = ",".join(sorted(str(part).replace("===", "==") for part in specifier))
                yield Request(package.name, f"{package.name} {versions}", request.place)


async def _solve(
    solve_request: CondaSolveRequest,
    constraints: tuple[Request, ...],
    keep: Sequence[CondaPackage],
    settings: Settings,
) -> list[CondaPackage]:
    client = Client.default_client()
    gateway = Gateway(client=client)
    channels = {name: conda_channel(name, settings) for name in solve_request.channels}
    names = {channel.base_url.rstrip("/"): name for name, channel in channels.items()}
    kept = {(package.channel, package.file): package for package in keep}

    def identity(record: RepoDataRecord) -> tuple[str, str]:
        url, subdir, _ = str(record.url).rsplit("/", 2)
        channel = names.get(url) or next(name for name in channels if url.endswith(f"/{name}"))
        return channel, f"{subdir}/{record.file_name}"

    def match_spec(request: Request) -> MatchSpec:
        channel, _, rest = request.text.rpartition("::")
        return MatchSpec(f"{channels[channel].base_url}::{rest}" if channel else rest)

    sources = list(channels.values())
    subdirs: Any = [solve_request.platform.conda, "noarch"]
    known = await gateway.query(sources, subdirs, [p.name for p in keep], recursive=False)
    records = await solve(
        sources,
        [match_spec(request) for request in solve_request.requests],
        gateway=gateway,
        platforms=subdirs,
        locked_packages=[record for group in known for record in group if identity(record) in kept],
        constraints=[match_spec(request) for request in constraints],
        virtual_packages=_virtual_packages(solve_request),
    )

    async def pinned(record: RepoDataRecord) -> CondaPackage:
        channel, file = identity(record)
        if (channel, file) in kept:
            return kept[channel, file]
        if not record.sha256:
            raise InputError(
                f"{channel} gives no SHA-256 hash for {file}", "Ask for a newer version of that package."
            )
        return CondaPackage(
            name=record.name.normalized,
            version=str(record.version),
            channel=channel,
            file=file,
            sha256=record.sha256.hex(),
            provides=await _distributions(client, record) if solve_request.shared_with_pip else {},
        )

    return await asyncio.gather(*map(pinned, records))


def _virtual_packages(solve_request: CondaSolveRequest) -> list[GenericVirtualPackage]:
    described = [
        ("__unix", "0", "0"),
        ("__linux", "4.18", "0"),
        ("__glibc", solve_request.glibc, "0"),
        ("__archspec", "1", solve_request.platform.machine),
    ]
    if solve_request.cuda:
        described.append(("__cuda", solve_request.cuda, "0"))
    return [
        GenericVirtualPackage(PackageName(name), Version(version), BuildString(build))
        for name, version, build in described
    ]


async def _distributions(client: Client, record: RepoDataRecord) -> dict[str, str]:
    """Read from the package's own list of files, since conda's names are not pip's."""
    if not any(re.match(r"python(_abi)?\b(?!-)", dependency) for dependency in record.depends):
        return {}
    listing = await PathsJson.from_remote_url(client, str(record.url))
    matches = (_DISTRIBUTION.search(str(entry.relative_path)) for entry in listing.paths) if listing else ()
    return dict(sorted({canonicalize_name(match[1]): match[2] for match in matches if match}.items()))
