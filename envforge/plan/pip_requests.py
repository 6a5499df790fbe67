"""pip requirements: single lines, requirements files, and projects in the workspace."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from envforge.common.files import read_text
from envforge.common.hashing import digest
from envforge.common.secrets import redacted
from envforge.errors import InputError, Place
from envforge.formats.locations import classify, split_extras, without_editable
from envforge.formats.python_project import dependencies_of, files_read_by_setup
from envforge.formats.requirement_limits import require_few, require_modest
from envforge.formats.requirements import (
    OptionLine,
    ParsedLine,
    RequirementLine,
    RequirementLines,
    parse_pep_508,
)
from envforge.formats.validation import Invalid
from envforge.plan.folders import workspace_folder
from envforge.plan.model import ComputedProject, Request, Requests

_REMOTE = ("https://", "http://", "git+https://", "git+http://")

Parse = Callable[[str, Place], Requests]
"""Reads one requirement."""


def parse_requirement(text: str, place: Place, workspace: Path) -> Requests:
    require_modest(text, place)
    text = without_editable(text)
    if classify(text) in ("folder", "archive") or re.fullmatch(r"\S+\.whl", text):
        path, extras = split_extras(text)
        return _local_project(path, extras, place, workspace)
    if egg := re.fullmatch(r"(\S+://\S+)#egg=([\w.-]+)(?:&(\S+))?", text):
        text = f"{egg[2]} @ {egg[1]}" + (f"#{egg[3]}" if egg[3] else "")
    return Requests(pip=(pip_request(text, place),))


def pip_request(text: str, place: Place) -> Request:
    requirement = parse_pep_508(text, place)
    if url := requirement.url:
        if not url.startswith(_REMOTE):
            remedy = "Use an https or git+https URL, or put the wheel in one of your `wheel_folders`."
            raise InputError(f"the image build cannot reach {redacted(url)}", remedy, place=place)
        if re.match(r"[^/]*//[^/?#]*@", url):
            remedy = (
                "The credentials would be written to the lock file. "
                "Use an index, and put the password in your config."
            )
            raise InputError("this URL contains credentials", remedy, place=place)
    name, full = canonicalize_name(requirement.name), str(requirement)
    requirement.specifier, requirement.url = SpecifierSet(), None
    return Request(name, full, place, str(requirement) if str(requirement) != full else None)


def _local_project(path: str, extras: list[str], place: Place, workspace: Path) -> Requests:
    """Its dependencies are installed; the project itself is imported from the mounted workspace."""
    remedy = (
        "Name a project's folder inside the workspace. "
        "For a wheel, put the file in one of your `wheel_folders`, and list the package by name."
    )
    try:
        folder = workspace_folder(path, workspace, remedy)
    except Invalid as fault:
        raise InputError(fault.cause, fault.remedy, place=place) from None
    texts, is_complete = dependencies_of(folder, extras, place)
    require_few(len(texts), place)
    requests = tuple(pip_request(text, place) for text in texts)
    has_src_layout = any((folder / "src").glob("*/__init__.py"))
    root = folder / "src" if has_src_layout else folder
    computed = () if is_complete else (computed_project(folder, extras, workspace, place),)
    return Requests(pip=requests, import_paths=(root.relative_to(workspace).as_posix(),), computed=computed)


def computed_project(folder: Path, extras: Sequence[str], workspace: Path, place: Place) -> ComputedProject:
    files = {folder / "setup.py", *files_read_by_setup(folder), *folder.glob("requirements/*.txt")}
    texts = [read_text(file) for file in sorted(files) if file.is_file()]
    relative = Path(os.path.relpath(folder, workspace)).as_posix()
    return ComputedProject(relative, tuple(extras), digest(relative, list(extras), texts), place)


def read_requirements(path: Path, named_at: Place, parse: Parse, reader: RequirementLines) -> Requests:
    total = Requests()
    for line in reader.read(path, named_at):
        total += line_requests(line, parse, reader)
    return total


def line_requests(line: ParsedLine, parse: Parse, reader: RequirementLines) -> Requests:
    place = line.place
    if isinstance(line, RequirementLine):
        requirement, options = line.split_options()
        why = "build options belong in an entry under `extensions`"
        notes = tuple(f"{place}: {re.split('[= ]', text)[0]} is ignored, because {why}" for text in options)
        return parse(requirement, place) + Requests(notes=notes)
    if isinstance(line, OptionLine):
        why = "envforge has no such option"
        if line.is_index:
            why = "`packages.indexes` and your machine settings choose the indexes"
        return Requests(notes=(f"{place}: {line.name} is ignored, because {why}",))
    if line.path is None:
        remedy = "Save the file in the workspace."
        raise InputError("a requirements file at a URL cannot be locked", remedy, place=place)
    included = read_requirements(line.path, place, parse, reader)
    if line.is_constraints:
        return Requests(pip_constraints=included.pip + included.pip_constraints, notes=included.notes)
    return included
