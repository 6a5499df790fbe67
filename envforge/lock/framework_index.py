"""Finding a wheel on the one index that it belongs to, for which no other is ever substituted."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from packaging.version import Version

from envforge.common.platforms import AMD64, Platform
from envforge.errors import EnvforgeError, HostError, InputError
from envforge.formats.build_labels import compute_platform_of
from envforge.host.settings import Settings
from envforge.lock.catalog import WheelCatalog
from envforge.lock.wheels import wheel_rank
from envforge.plan.model import IndexWheel
from envforge.plan.wheel_facts import WheelFile


def locate(wheel: IndexWheel, python: str, glibc: str, platform: Platform, settings: Settings) -> WheelFile:
    """The best file for the image: in a wheel folder, or else on the index."""
    try:
        return _best_file(wheel, python, glibc, platform, settings)
    except HostError:
        if wheel.fallback:
            with suppress(HostError):
                return _best_file(replace(wheel, version=wheel.fallback), python, glibc, platform, settings)
        raise


def _best_file(
    wheel: IndexWheel, python: str, glibc: str, platform: Platform, settings: Settings
) -> WheelFile:
    catalog = WheelCatalog(lambda: settings, platform)

    def best(files: Iterable[WheelFile | None]) -> WheelFile | None:
        ranks = {file: wheel_rank(file.name, python, glibc, platform) for file in files if file}
        return min(
            (file for file in ranks if ranks[file] is not None), key=lambda f: ranks[f] or 0, default=None
        )

    if wheel.index.is_file:
        files = list(filter(None, [catalog.file_at(wheel.index.root)]))
    else:
        version = Version(wheel.version)
        files = [file for file in catalog.in_folders(wheel.index, wheel.name) if file.version == version]
        # Paddle 3 gives all its CUDA builds one file name.
        if not (version.local or compute_platform_of(version)):
            files = [
                file for file in files if catalog.facts(file).compute_platform == wheel.index.compute_platform
            ]
        files = files if best(files) else published(wheel, platform, settings)
    if file := best(files):
        return file
    raise InputError(
        f"{wheel.name} {wheel.version} has no wheel for Python {python} on glibc {glibc}",
        f"The available wheels are {', '.join(file.name for file in files)}.",
        "Change `python` or `base`.",
    )


def published(wheel: IndexWheel, platform: Platform, settings: Settings) -> list[WheelFile]:
    """Its files on the index. It is an error if there are none."""
    versions = {Version(wheel.version)}
    if platform != AMD64 and wheel.index.label == "cpu":
        # PyTorch's CPU index has its older Arm wheels without the +cpu.
        versions.add(Version(Version(wheel.version).public))
    try:
        files = WheelCatalog(lambda: settings, platform).on_index(
            wheel.index, wheel.name, versions.__contains__
        )
    except HostError as error:
        raise _unreachable(wheel, error) from None
    if not files:
        raise _gone(wheel)
    return files


def _unreachable(wheel: IndexWheel, error: HostError) -> HostError:
    if not wheel.index.mirror_setting:
        return error
    advice = [
        f"Set `{wheel.index.mirror_setting}` to a mirror, or put the wheel in one of your `wheel_folders`"
    ]
    if wheel.index.label == "cpu":
        advice = [
            "PyPI has only the CUDA build, which is several GB, so envforge does not use it instead.",
            f"{advice[0]},",
            "or write `torch: {version: ..., from: conda-forge}` in the spec",
        ]
    elif not Version(wheel.version).is_devrelease:
        advice = [f"{advice[0]},", "or choose a build that `envforge versions` shows on PyPI"]
    cause = f"{wheel.name} {wheel.version} is not in your wheel folders, and {error.cause}"
    return HostError(cause, "\n".join(advice) + ".")


def _gone(wheel: IndexWheel) -> EnvforgeError:
    if Version(wheel.version).is_devrelease:
        return InputError(
            f"the nightly {wheel.name} {wheel.version} has expired: it is no longer on its index",
            f"Run `envforge lock --upgrade {wheel.name}` to get a newer nightly. "
            "If the spec names a date, change the date first.",
            "To keep a nightly, save its wheels in one of your `wheel_folders`.",
        )
    mirror = f"Check `{wheel.index.mirror_setting}`" if wheel.index.mirror_setting else "Check `from`"
    return HostError(
        f"{wheel.name} {wheel.version} is not in your wheel folders, and not on the index {wheel.index.name}",
        f"{mirror}, put the wheel in one of your `wheel_folders`, or choose another build.",
    )
