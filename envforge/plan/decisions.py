"""The plan's rows for what the spec adds: its extensions, overrides and indexes."""

from collections.abc import Iterator

from envforge.plan.extensions.model import ExtensionPlan
from envforge.plan.model import Decision, Requests
from envforge.spec.packages import LEFT_OUT, Packages


def extension_decisions(extensions: tuple[ExtensionPlan, ...]) -> Iterator[Decision]:
    for extension in extensions:
        why = f"compiled as {extension.spec.build_type}"
        if extension.is_editable:
            why += "; editable"
        yield Decision(f"extension {extension.name}", origin_of(extension), why)


def package_decisions(packages: Packages, requests: Requests) -> Iterator[Decision]:
    for name, version in overrides_of(packages).items():
        why = (
            "left out, even if another package requires it"
            if version == LEFT_OUT
            else "overrides every other pin of this package"
        )
        yield Decision(f"override {name}", version, why)
    for name, index in packages.indexes.items():
        routed = dict.fromkeys(route.package for route in requests.routes if route.index == name)
        yield Decision(f"index {name}", index.url, f"used only for {', '.join(routed)}")


def overrides_of(packages: Packages) -> dict[str, str]:
    return {name: limits.removeprefix(" @ ") or "any" for name, limits in packages.override.items()}


def origin_of(extension: ExtensionPlan) -> str:
    source = extension.source
    start = ""
    if source.kind == "index":
        start = source.name or ""
    elif extension.is_local:
        start = "./"
    ref = f" at {source.ref}" if source.ref else ""
    subdir = f", in {source.subdir}" if source.subdir != "." else ""
    return f"{start}{source.location}".removesuffix("/.") + ref + subdir
