"""requirements.txt, and pip's lines in other files."""

import contextlib
import re
from dataclasses import replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from envforge.errors import InputError, Place
from envforge.formats.locations import classify, is_explicit_path, split_url
from envforge.formats.python_project import (
    files_read_by_setup,
    has_code_to_compile,
    read_declared,
    tool_indexes,
)
from envforge.formats.requirements import (
    OptionLine,
    ParsedLine,
    RequirementLine,
    RequirementLines,
    parse_line,
)
from envforge.formats.toml import TomlFile
from envforge.formats.validation import Invalid
from envforge.importer.findings import Findings, Package, PackageList
from envforge.importer.packages.compiled import is_compiled, package_hints, project_hints, remark_on_gpu_test
from envforge.importer.packages.indexes import index_at
from envforge.importer.packages.urls import name_in, over_https
from envforge.importer.versions.hints import framework_of, pip_hints
from envforge.plan.extensions.sources import parse_source
from envforge.plan.folders import EmptyFolder
from envforge.plan.pip_requests import (
    parse_requirement,
    pip_request,
)

_OF_AN_EXTRA = re.compile(r"(?i)dev|test|doc|option|extra|lint|mim?install|albu|demo|web|_|-")
_OF_ANOTHER_SYSTEM = re.compile(
    r"(py|pypi)win32(-ctypes)?|(py)?winpty|win[_-]?(32.*|certstore|inet[_-]pton)|windows-curses|pyreadline3?|wmi|comtypes"
    r"|.*-(windows|macos|metal)|appnope|pyobjc.*|appscript|python\.app|mlx|(vs20\d\d|vc)(_.*)?|vc(omp)?14.*|ucrt"
    r"|(m2w64|m2|msys2)-.*|cctools.*|ld64.*|tapi|sigtool|libcxx.*|menuinst|(console|powershell)_shortcut|icc_rt"
    r"|.*_(osx|win)-\w+|khronos-opencl-icd-loader"
)


def is_for_another_system(package: str) -> bool:
    return bool(_OF_ANOTHER_SYSTEM.fullmatch(package))


def read_requirements_file(path: Path, found: Findings) -> None:
    PipLines(found, found.new_package_list(path)).read(path, None)


class PipLines:
    def __init__(
        self, found: Findings, package_list: PackageList, lines: RequirementLines | None = None
    ) -> None:
        self._found = found
        self._listing = package_list
        self._lines = lines or RequirementLines()

    def read(self, path: Path, named_at: Place | None) -> None:
        for line in self._lines.read(path, named_at):
            self._add_line(line)

    def line(self, text: str, place: Place, folder: Path) -> None:
        self._add_line(parse_line(text, place, folder))

    def _add_line(self, line: ParsedLine, package: str | None = None) -> None:
        """`package` is the requirement that an option was written after."""
        if isinstance(line, RequirementLine):
            self._requirement(line)
        elif isinstance(line, OptionLine):
            self._option(line, package)
        elif line.path is None:
            self._refuse(
                line.place, f"`{line.text}`: a file at a URL cannot be locked; save it in the workspace"
            )
        elif line.is_constraints:
            self._constraints(line.path, line.text, line.place)
        else:
            self.read(line.path, line.place)

    def _option(self, line: OptionLine, package: str | None) -> None:
        log = self._found.log
        if not line.is_index:
            log.left_out(line.place, f"`{line.text}`: envforge has no such option")
        elif "://" in line.value:
            self.index(line.value, line.text, line.place, package)
        elif line.name != "--trusted-host":
            log.left_out(
                line.place, f"`{line.text}`: list folders of wheels under `wheel_folders` in your config"
            )

    def index(self, url: str, source: str, place: Place, package: str | None = None) -> None:
        name = canonicalize_name(package) if package else None
        if name and framework_of(name):
            name = None
        index = index_at(url, source, place, name)
        self._found.hints += index.hints
        self._found.indexes.append(index)

    def index_by_name(self, file: TomlFile, keys: tuple[str, str], name: object, package: str) -> None:
        if url := tool_indexes(file, keys).get(str(name)):
            self.index(url, url, file.place(url), package)

    def project(self, text: str, place: Place) -> None:
        """A folder of the workspace, perhaps with extras."""
        workspace = self._found.workspace
        if not is_explicit_path(text):
            text = f"./{text}"
        if text.startswith(".") and "\\" in text:
            text = text.replace("\\", "/")
            self._obstruct(place)
        try:
            source = parse_source(text, workspace)
            folder = workspace / source.location
            if source.kind == "folder" and not text.startswith("."):  # an absolute path is this machine's
                text = f"./{source.location}" + (f"[{','.join(source.extras)}]" if source.extras else "")
                self._obstruct(place)
            if source.kind == "folder" and has_code_to_compile(folder):
                self._extension(text, folder, list(source.extras), place)
                return
            requests = parse_requirement(text, place, workspace)
        except EmptyFolder as fault:
            self._refuse(place, f"`{text}`: {fault.cause}. {fault.remedy} Then import again.")
            return
        except (Invalid, InputError) as fault:
            is_wheel = text.endswith(".whl")
            remedy = (
                "; put the wheel in one of your `wheel_folders`, and list the package by name"
                if is_wheel
                else ""
            )
            self._refuse(place, f"`{text}`: {fault.cause}{remedy}")
            return
        self._listing.packages.append(Package("pip", text, text, place))
        self._listing.indirect += (self._noted(request.text, place) for request in requests.pip)
        if requests.computed:
            self._note_computed(text, folder, place)

    def _extension(self, text: str, folder: Path, extras: list[str], place: Place) -> None:
        declared = read_declared(folder, extras, place)
        needs = [pip_request(line, place).text for line in declared.requires or ()]
        self._listing.indirect += (self._noted(line, place) for line in needs)
        for line in declared.build_requires:
            hints = pip_hints(Requirement(pip_request(line, place).text), place)
            self._found.hints += (replace(hint, is_weak=True) for hint in hints)
        self._found.hints += project_hints(folder)
        remark_on_gpu_test(folder, text, self._found.log)
        self._found.extensions.append(Package("extensions", declared.name or text, text, place))
        if declared.requires is None:
            self._note_computed(text, folder, place)

    def _note_computed(self, text: str, folder: Path, place: Place) -> None:
        """The files that its setup.py reads still tell the versions, and what has to be compiled."""
        how = "its setup.py computes them, so `envforge lock` runs setup.py on a copy of the project"
        self._found.log.took(place, f"the dependencies of `{text}` only later: {how}")
        for path in files_read_by_setup(folder):
            if not _OF_AN_EXTRA.search(path.relative_to(folder).as_posix()):
                listed, inner = PackageList(path), Findings(self._found.workspace)
                with contextlib.suppress(InputError):
                    PipLines(inner, listed).read(path, place)
                self._found.hints += inner.hints
                self._listing.indirect += (package for package in listed.packages if not package.is_folder)

    def _constraints(self, path: Path, line: str, place: Place) -> None:
        limits, inner = PackageList(path), Findings(self._found.workspace)
        PipLines(inner, limits, self._lines).read(path, place)
        self._found.hints += (replace(hint, is_weak=True) for hint in inner.hints if hint.versions)
        self._listing.obstacle = self._listing.obstacle or limits.obstacle
        self._listing.constraints += limits.packages + limits.constraints
        rest = "for packages that are not copied into the spec; use `packages.override` to pin such a package"
        self._listing.if_copied.left_out(place, f"`{line}`, {rest}")

    def _requirement(self, line: RequirementLine) -> None:
        place = line.place
        text, options = line.split_loose_options()
        if options:
            # pip ignores an index here, but people write one to say where the package is.
            self._obstruct(place)
            name = "" if "://" in text else re.split(r"[^\w.-]", text)[0]
            for option in options:
                self._add_line(parse_line(option, place, line.folder), name)
        if classify(text) in ("folder", "archive", "host_path"):
            self.project(text, place)
            return
        try:
            requests = parse_requirement(text, place, self._found.workspace).pip
        except InputError:
            named_url = split_url(text)
            parts = re.fullmatch(r"(\S+)(\s+;.*)?", named_url.url) if named_url else None
            if not named_url or not parts:
                raise
            package = named_url.name
            if named_url.extras is not None:
                package = f"{package}[{named_url.extras}]"
            self._mend_url(package, parts[1], parts[2] or "", place)
            return
        for request in requests:
            if is_for_another_system(request.name) and ";" not in request.text:
                self._obstruct(place)
                self._found.log.left_out(place, f"{request.name}: it is only for Windows or macOS")
            else:
                self._take(request.text, place)

    def _take(self, text: str, place: Place) -> None:
        self._listing.packages.append(self._noted(text, place))

    def _noted(self, text: str, place: Place) -> Package:
        requirement = Requirement(text)
        self._found.hints += (*pip_hints(requirement, place), *package_hints(requirement, place))
        return Package("pip", canonicalize_name(requirement.name), text, place)

    def _mend_url(self, name: str | None, url: str, marker: str, place: Place) -> None:
        """One that pip takes and the image's build does not: it has no name, or is out of its reach."""
        if name and url.startswith("file:"):
            self._obstruct(place)
            self._found.log.guessed(place, f"{name} from the index, since `{url}` is on another machine")
            self._take(name + marker, place)
            return
        address, _, fragment = url.partition("#")
        https = over_https(address)
        parts = dict(part.partition("=")[::2] for part in fragment.split("&") if part)
        egg = parts.pop("egg", None)
        named = name or egg or name_in(https, parts.get("subdirectory"))
        rest = "&".join(f"{key}={value}" for key, value in parts.items())
        target = f"{https}#{rest}" if rest else https
        try:
            text = f"{named} @ {target}{marker}"
            (request,) = parse_requirement(text, place, self._found.workspace).pip
        except InputError as fault:
            self._refuse(place, f"`{url}`: {fault.cause}. {' '.join(fault.advice)}")
            return
        if https != address or marker or not is_compiled(Requirement(request.text)):
            self._obstruct(place)  # unless an extension takes the line's place
        if https != address:
            self._found.log.guessed(place, f"{named} over https, since the image build has no SSH key")
        if not (name or egg or https.endswith(".whl")):
            self._found.log.guessed(place, f"the name `{named}` for {url}, from its address")
        self._take(request.text, place)

    def _refuse(self, place: Place, why: str) -> None:
        self._obstruct(place)
        self._found.log.left_out(place, why, needs_action=True)

    def _obstruct(self, place: Place) -> None:
        self._listing.obstacle = (
            self._listing.obstacle or f"{place.file}:{place.line} cannot be used as it is"
        )
