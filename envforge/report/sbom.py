"""The lock as a CycloneDX bill of materials. It holds no date, so one lock always gives the same."""

from collections.abc import Iterator
from typing import Any

from packageurl import PackageURL

from envforge import __version__
from envforge.common import layout
from envforge.lock.model import CondaPackage, LockedBase, LockedEnvironment, PipPackage
from envforge.plan.compat_data import toolchain
from envforge.plan.model import Plan

Component = dict[str, Any]


def cyclonedx(plan: Plan, lock: LockedEnvironment) -> dict[str, Any]:
    project, components = plan.project, list(_components(plan, lock))
    image = {"type": "container", "bom-ref": "image", "name": project.repository}
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {
            "lifecycles": [{"phase": "pre-build"}],
            "tools": {"components": [{"type": "application", "name": "envforge", "version": __version__}]},
            "component": image | {"version": project.image_name().rpartition(":")[2]},
        },
        "components": components,
        "dependencies": [{"ref": "image", "dependsOn": [component["bom-ref"] for component in components]}],
        # The lock does not know apt's packages, nor what `post_install` fetches.
        "compositions": [{"aggregate": "incomplete", "assemblies": ["image"]}],
    }


def _components(plan: Plan, lock: LockedEnvironment) -> Iterator[Component]:
    pins, uv = lock.pins, toolchain().installers["uv"]
    yield _base(lock.base)
    yield from (_conda(package, layout.TOOLS_PREFIX) for package in pins.tools.packages)
    yield _library(
        PackageURL("pypi", None, "uv", uv.version), uv.sha256[plan.project.platform.arch], layout.TOOLS_BIN
    )
    yield from (_conda(package, layout.ENV_PREFIX) for package in pins.conda.packages)
    yield from map(_pip, (*pins.pip.packages, *pins.extensions))
    if plan.framework and (source := pins.source):
        origin = {"vcs_url": f"git+{source.url}@{source.commit}"} if source.url else {}
        url = PackageURL("pypi", None, plan.framework.distribution, plan.framework.version, origin)
        yield _library(url, None, layout.ENV_PREFIX)


def _base(base: LockedBase) -> Component:
    component = {"type": "container", "bom-ref": "base", "name": base.image.partition("@")[0]}
    return component | ({"version": base.digest} if base.digest else {})


def _conda(package: CondaPackage, prefix: str) -> Component:
    subdir, file = package.file.split("/")
    kind = "conda" if file.endswith(".conda") else "tar.bz2"
    build = file.removesuffix(f".{kind}").rpartition("-")[2]
    qualifiers = {"build": build, "channel": package.channel, "subdir": subdir, "type": kind}
    return _library(
        PackageURL("conda", None, package.name, package.version, qualifiers), package.sha256, prefix
    )


def _pip(package: PipPackage) -> Component:
    origin = {"file_name": package.file, "vcs_url" if package.is_from_git else "download_url": package.url}
    qualifiers = {key: value for key, value in origin.items() if value}
    url = PackageURL("pypi", None, package.name, package.version, qualifiers)
    return _library(url, package.sha256, layout.ENV_PREFIX)


def _library(url: PackageURL, sha256: str | None, prefix: str) -> Component:
    """One package can be under two prefixes."""
    component: Component = {"type": "library", "bom-ref": f"{prefix}:{url}", "name": url.name}
    if url.version:
        component["version"] = url.version
    component["purl"] = str(url)
    if sha256:
        component["hashes"] = [{"alg": "SHA-256", "content": sha256}]
    component["evidence"] = {"occurrences": [{"location": prefix}]}
    return component
