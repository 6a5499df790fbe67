"""Wheel files: which of them suits the image, and where this machine has them."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from packaging import tags
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from envforge.common.platforms import Platform
from envforge.host.settings import Settings

_METADATA = re.compile(r"[^/]+\.dist-info/(METADATA|WHEEL|RECORD)")
_LEGACY_PLATFORMS = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}


@cache
def _tag_ranks(python: str, glibc: str, machine: str) -> dict[tags.Tag, int]:
    version = tuple(map(int, python.split(".")[:2]))
    interpreter = f"cp{version[0]}{version[1]}"
    systems: list[str] = []
    for minor in range(int(glibc.split(".")[1]), 4, -1):
        systems += filter(None, [f"manylinux_2_{minor}", _LEGACY_PLATFORMS.get(minor)])
    platforms = [f"{system}_{machine}" for system in (*systems, "linux")]
    ordered = [
        *tags.cpython_tags(version, [interpreter], platforms),
        *tags.compatible_tags(version, interpreter, platforms),
    ]
    return {tag: rank for rank, tag in reversed(list(enumerate(ordered)))}


def wheel_rank(file: str, python: str, glibc: str, platform: Platform) -> int | None:
    """Lower is better, as pip orders them; None for a file that the image cannot install."""
    try:
        wheel_tags = parse_wheel_filename(file)[3]
    except InvalidWheelFilename:
        return None
    ranks = _tag_ranks(python, glibc, platform.machine)
    return min((ranks[tag] for tag in wheel_tags if tag in ranks), default=None)


def local_files(settings: Settings) -> Iterator[Path]:
    for folder in settings.wheel_folders:
        yield from sorted(filter(Path.is_file, folder.glob("*")))


def metadata_of(wheel: Path, folder: Path) -> Path:
    """A copy with nothing else in it. uv would unpack a wheel on disk into its cache, after every build."""
    copy = folder / wheel.name
    try:
        with zipfile.ZipFile(wheel) as whole, zipfile.ZipFile(copy, "w") as part:
            for name in filter(_METADATA.fullmatch, whole.namelist()):
                part.writestr(name, whole.read(name))
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError):
        return wheel  # for uv to say what is wrong with it
    return copy


def write_stub(folder: Path, name: str, version: str) -> Path:
    """A wheel with no files and no dependencies, which tells uv that something else installs this one."""
    stem = f"{name.replace('-', '_')}-{version}"
    path = folder / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(
            f"{stem}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        )
        wheel.writestr(
            f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        wheel.writestr(f"{stem}.dist-info/RECORD", "")
    return path
