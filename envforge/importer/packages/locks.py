"""The lock file beside a project's manifest."""

from pathlib import Path

from packaging.requirements import Requirement

from envforge.common.files import display_path
from envforge.errors import Place
from envforge.formats.lock_files import Pin, read_pins
from envforge.importer.findings import Findings
from envforge.importer.versions.hints import VersionHint, conda_hints, framework_of, pip_hints


def take_lock(path: Path, found: Findings) -> list[Pin]:
    """The spec names the file, so that the project's own tool can go on updating it."""
    if not path.is_file():
        return []
    pins, place, relative = read_pins(path), Place(display_path(path)), found.relative(path)
    hints: list[VersionHint] = []
    # Of a CPU and a CUDA build, the CUDA image serves both. Of two versions, the later is the newer.
    ordered = sorted(pins, key=lambda pin: "+cu" in pin.version)
    for pin in reversed(ordered):
        if pin.build is not None:
            hints += conda_hints(f"{pin.name}={pin.version}={pin.build}", place)
        else:
            hints += pip_hints(Requirement(f"{pin.name}=={pin.version}"), place)
    # A lock has the extras' packages too, so it does not say which framework the project is for.
    asked = {framework_of(hint.subject) for hint in found.hints} - {None}
    first: dict[str, VersionHint] = {}
    for hint in hints:
        if not asked or framework_of(hint.subject) in (None, *asked):
            first.setdefault(hint.subject.replace("cpu", "cuda"), hint)
    found.hints += first.values()
    if relative is None:
        found.log.left_out(place, "the versions in this file, because the file is outside the workspace")
    elif any(pin.build is None for pin in pins):
        found.lock_files.append(relative)
    return pins
