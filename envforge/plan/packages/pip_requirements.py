"""pip requirements: single lines, requirements files, and projects in the workspace."""

import re
from collections.abc import Callable
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from envforge.common.redact import redacted
from envforge.errors import InputError, Place
from envforge.plan.folders import without_editable, workspace_folder
from envforge.plan.model import Request, Requests
from envforge.plan.packages.limits import require_few, require_modest
from envforge.plan.packages.local_project import dependencies_of
from envforge.plan.packages.requirement_lines import RequirementLines, without_hashes
from envforge.plan.packages.requirement_lines import logical_lines as logical_lines
from envforge.spec.validation import Invalid

OPTION = re.compile(r"(--[\w-]+|-\w)[\s=]*(.*)")
_LOCAL_PATH = re.compile(r"((?:[.~/]|[\w.-]+/|\S+\.whl$)[^\[@]*)(?:\[(.*)\])?")
INDEX_OPTIONS = (
    "-i",
    "--index-url",
    "--extra-index-url",
    "--no-index",
    "-f",
    "--find-links",
    "--trusted-host",
)
_REMOTE = ("https://", "http://", "git+https://", "git+http://")

Parse = Callable[[str, Place], Requests]
"""Reads one requirement."""


def parse_requirement(text: str, place: Place, workspace: Path) -> Requests:
    require_modest(text, place)
    text = without_editable(text)
    if local := _LOCAL_PATH.fullmatch(text):
        extras = re.findall(r"[\w.-]+", local[2] or "")
        return _local_project(local[1].strip(), extras, place, workspace)
    if egg := re.fullmatch(r"(\S+://\S+)#egg=([\w.-]+)(?:&(\S+))?", text):
        text = f"{egg[2]} @ {egg[1]}" + (f"#{egg[3]}" if egg[3] else "")
    return Requests(pip=(pip_request(text, place),))


def pip_request(text: str, place: Place) -> Request:
    require_modest(text, place)
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        remedy = "Write NAME, NAME==VERSION, NAME>=VERSION or NAME @ URL."
        if text.startswith("-r"):
            remedy = "Name a requirements file under `packages.files`."
        if text.startswith(tuple("<>=!~")):
            remedy = 'In a [list], quote a requirement that has a comma: "numpy>=1.24,<2".'
        raise InputError(f"`{redacted(text)}` is not a pip requirement", remedy, place=place) from None
    if url := requirement.url:
        if not url.startswith(_REMOTE):
            remedy = "Use an https or git+https URL, or put the wheel in one of your `wheel_folders`."
            raise InputError(f"the image build cannot reach {redacted(url)}", remedy, place=place)
        if re.match(r"[^/]*//[^/?#]*@", url):
            remedy = "It would be written to the lock. Use an index, with the password in your config."
            raise InputError("this URL holds credentials", remedy, place=place)
    name, full = canonicalize_name(requirement.name), str(requirement)
    requirement.specifier, requirement.url = SpecifierSet(), None
    return Request(name, full, place, str(requirement) if str(requirement) != full else None)


def _local_project(path: str, extras: list[str], place: Place, workspace: Path) -> Requests:
    """Its dependencies are installed; the project itself is imported from the mounted workspace."""
    remedy = "Name a project's folder inside it. A wheel goes in `wheel_folders`, and is asked for by name."
    try:
        folder = workspace_folder(path, workspace, remedy)
    except Invalid as fault:
        raise InputError(fault.cause, fault.remedy, place=place) from None
    texts, notes = dependencies_of(folder, extras, place)
    require_few(len(texts), place)
    requests = tuple(pip_request(text, place) for text in texts)
    has_src_layout = any((folder / "src").glob("*/__init__.py"))
    root = folder / "src" if has_src_layout else folder
    return Requests(pip=requests, import_paths=(root.relative_to(workspace).as_posix(),), notes=notes)


def read_requirements(path: Path, named_at: Place, parse: Parse, lines: RequirementLines) -> Requests:
    total = Requests()
    for line, place in lines.of(path, named_at):
        total += parse_requirements_line(line, place, path.parent, parse, lines)
    return total


def parse_requirements_line(
    line: str, place: Place, folder: Path, parse: Parse, lines: RequirementLines
) -> Requests:
    option = OPTION.fullmatch(line)
    if not option or option[1] in ("-e", "--editable"):
        requirement, *options = re.split(r"(?<!\s)\s+(?=--[a-z])", without_hashes(line))
        why = "an entry under `extensions` says how a package is built"
        notes = tuple(f"{place}: {re.split('[= ]', text)[0]} is left out, as {why}" for text in options)
        return parse(requirement, place) + Requests(notes=notes)
    if option[1] not in ("-r", "--requirement", "-c", "--constraint"):
        why = (
            "`packages.indexes` and your machine settings choose the indexes"
            if option[1] in INDEX_OPTIONS
            else "envforge has no such option"
        )
        return Requests(notes=(f"{place}: {option[1]} is left out, as {why}",))
    if "://" in option[2]:
        raise InputError(
            "a requirements file at a URL cannot be locked", "Save it in the workspace.", place=place
        )
    included = read_requirements(folder / option[2].strip("\"'"), place, parse, lines)
    if option[1] in ("-r", "--requirement"):
        return included
    return Requests(pip_constraints=included.pip + included.pip_constraints, notes=included.notes)
