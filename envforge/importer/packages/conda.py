"""conda's environment.yml, and what `conda env export` and `conda list --export` write."""

import re
from pathlib import Path

from envforge.common.files import display_path
from envforge.common.text import join_words
from envforge.errors import Place
from envforge.formats.conda import (
    Entry,
    environment_entries,
    exported_pin,
    package_list_entries,
    parse_match_spec,
)
from envforge.formats.requirement_limits import require_few, require_modest
from envforge.importer.findings import Findings, Package, PackageList
from envforge.importer.packages.requirements import PipLines, is_for_another_system
from envforge.importer.versions.hints import conda_hints, label_hints
from envforge.plan.conda_requests import ANACONDAS_CHANNELS, is_left_out, portable

# An export lists these because others depend on them. Their pins hold only for the channel and the system
# that it was made on, and MKL and CUDA's libraries would be loaded in place of the framework's own.
_BENEATH = re.compile(
    r"_.*|lib(?!rosa|cst|tmux|clang$|sass).*|.*_impl_.*|.*_(linux|osx|win)-\w+|xorg-.*"
    r"|(m2w64|msys2|vs20\d\d).*|mkl.*|intel-.*|(open)?blas(-devel)?|llvm-openmp|tbb.*|numpy-base|python_abi"
    r"|cuda-.*|nsight-.*|gds-tools|nccl|torchtriton|ca-certificates|certifi|openssl|ncurses|readline|sqlite"
    r"|tk|tzdata|xz.*|zlib.*|zstd|bzip2|lz4-c|expat|icu|krb5|pcre2?|gmp|mpc|mpfr|gnutls|nettle|lame|openh264"
    r"|x26[45]|freetype|fontconfig|giflib|jpeg|openjpeg|lcms2|lerc|yaml|brotli-bin|glib.*|dbus|pip"
    r"|setuptools|wheel|debugpy|vc(14_runtime)?|ucrt|ninja-base|qt(-\w+)?|gst.*|sip|fftw|hdf5|dataclasses"
)
_FRAMEWORKS_CHANNELS = re.compile(r"(?i)(pytorch(-nightly|-test|-lts)?|nvidia|paddle)(/.*)?")
_OTHER_KEYS = {
    "pip": "`pip`, which conda ignores here; make it an item of `dependencies`",
    "prefix": "`prefix`, a folder on the machine that wrote the file",
    "variables": "`variables`; set them under `env` or `container.env`",
}


def read_package_list(path: Path, found: Findings) -> None:
    read_entries(list(package_list_entries(path)), path, found, is_export=True)


def read_environment(path: Path, found: Findings) -> None:
    entries = list(environment_entries(path, None))
    packages = [text for section, text, _ in entries if section == "dependencies"]
    has_builds = sum(bool(exported_pin(text)) for text in packages) > len(packages) / 2
    # With --no-builds, an export still shows by what nobody would ask for.
    is_export = has_builds or any(
        re.match(r"_|(ca-certificates|ld_impl_linux-64|vs20\d\d_runtime|libcxx)=", text) for text in packages
    )
    read_entries(entries, path, found, is_export=is_export)


def read_entries(
    entries: list[Entry], path: Path, found: Findings, *, is_export: bool = False, obstacle: str | None = None
) -> None:
    """`obstacle` says why the spec cannot name the file."""
    require_few(len(entries), Place(display_path(path)))
    package_list = found.new_package_list(path)
    if obstacle:
        package_list.reference, package_list.obstacle = None, obstacle
    if is_export:
        package_list.obstacle = "it is an exported environment, with builds from another channel"
    pip, beneath = PipLines(found, package_list), []
    for section, text, place in entries:
        require_modest(text, place)
        pin = exported_pin(text) if section == "dependencies" else None
        if section == "channels":
            _channel(text, place, package_list, found)
        elif section == "pip":
            pip.line(text, place, path.parent)
        elif pin and pin.build == "pypi_0":
            pip.line(f"{pin.name}=={pin.version}", place, path.parent)
        elif section == "dependencies":
            found.hints += conda_hints(text, place)
            wanted = f"{pin.name}={pin.version}" if pin and is_export else text
            channel, _, bare = wanted.rpartition("::")
            kept = portable(bare if _why_not(channel) else f"{channel}::{bare}")
            name = parse_match_spec(kept, place).name
            if is_for_another_system(name) and not is_export:
                package_list.obstacle = package_list.obstacle or "it was written for another system"
                found.log.left_out(place, f"{name}: it is only for Windows or macOS")
            elif is_export and (_BENEATH.fullmatch(name) or is_for_another_system(name)):
                beneath.append(name)
            else:
                package_list.packages.append(Package("conda", name, kept, place))
            if channel and "::" not in kept:
                _channel(channel, place, package_list, found)
        elif text in _OTHER_KEYS:
            found.log.left_out(place, _OTHER_KEYS[text])
    if beneath:
        why = "the solver chooses versions that match conda-forge and the framework"
        found.log.left_out(Place(display_path(path)), f"{join_words(beneath)}: {why}")


def _channel(name: str, place: Place, package_list: PackageList, found: Findings) -> None:
    if "cuda" in name:
        found.hints += label_hints(name, name, place)
    if why := _why_not(name):
        found.log.left_out(place, f"the channel {name}: {why}")
        if not is_left_out(name):  # a spec that names the file would search it
            package_list.obstacle = package_list.obstacle or f"it has the channel {name}"
    elif name not in ("conda-forge", "nodefaults"):
        package_list.packages.append(Package("channels", name, name, place))


def _why_not(channel: str) -> str | None:
    if ANACONDAS_CHANNELS.fullmatch(channel):
        return "only you can accept Anaconda's terms, so packages come from conda-forge"
    if "://" in channel:
        return "a mirror is a machine setting; set `conda_mirror` in your config"
    if is_left_out(channel) or _FRAMEWORKS_CHANNELS.fullmatch(channel):
        return "the framework comes as a wheel, and the other packages come from conda-forge"
    return None
