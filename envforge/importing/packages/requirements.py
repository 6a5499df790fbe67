"""requirements.txt, and pip's lines in other files."""

import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from envforge.common.files import read_text, shown
from envforge.errors import InputError, Place
from envforge.importing.clues import label_clues, pip_clues
from envforge.importing.findings import Findings, Listing, Package
from envforge.plan.packages.pip_requirements import (
    INDEX_OPTIONS,
    OPTION,
    logical_lines,
    parse_requirement,
)

_URL = re.compile(r"(?:([\w.-]+(?:\[[^]]*\])?)\s*@\s*)?([\w+]+://\S+|git\+git@\S+)(\s+;.*)?")
_PATH = re.compile(r"[.~/]|[\w.-]+[/\\]|[A-Za-z]:\\|file:|[^\s:]+\.(whl|zip|tar\.gz)$")
_FRAMEWORKS_INDEX = re.compile(r"pytorch\.org|pytorch-wheels|paddlepaddle\.org")
_BUILD_IT = "build it in the container"


def read_requirements_file(path: Path, found: Findings) -> None:
    PipLines(found, found.new_listing(path)).read(path, None)


class PipLines:
    def __init__(self, found: Findings, listing: Listing, via: tuple[Path, ...] = ()) -> None:
        self._found = found
        self._listing = listing
        self._via = via

    def read(self, path: Path, named_at: Place | None) -> None:
        if path.resolve() in self._via:
            raise InputError(f"{shown(path)} includes itself", "Remove this line.", place=named_at)
        inner = PipLines(self._found, self._listing, (*self._via, path.resolve()))
        for number, line in logical_lines(read_text(path, named_at=named_at)):
            inner.line(line, Place(shown(path), number), path.parent)

    def line(self, line: str, place: Place, folder: Path) -> None:
        option = OPTION.fullmatch(line)
        if not option or option[1] in ("-e", "--editable"):
            self._requirement(option[2] if option else line, place, folder)
        elif option[1] in INDEX_OPTIONS:
            self.index(option[2], line, place)
        elif option[1] not in ("-r", "--requirement", "-c", "--constraint"):
            self._found.remarks.left_out(place, f"`{line}`: envforge has no such option")
        elif "://" in option[2]:
            self._refuse(place, f"`{line}`: a file at a URL cannot be locked; save it in the workspace")
        elif option[1] in ("-r", "--requirement"):
            self.read(folder / option[2].strip("\"'"), place)
        else:
            self._constraints(folder / option[2].strip("\"'"), line, place)

    def index(self, url: str, source: str, place: Place) -> None:
        self._found.clues += label_clues(url, source, place)
        why = "indexes are machine settings, such as `pip_extra_indexes` in your config"
        if _FRAMEWORKS_INDEX.search(url):
            why = "the spec's `cuda` chooses the framework's index"
        self._found.remarks.left_out(place, f"the index in `{source}`: {why}")

    def _constraints(self, path: Path, line: str, place: Place) -> None:
        limits, inner = Listing(path), Findings(self._found.workspace)
        PipLines(inner, limits, self._via).read(path, place)
        self._found.clues += (replace(clue, is_weak=True) for clue in inner.clues)
        self._listing.obstacle = self._listing.obstacle or limits.obstacle
        self._listing.if_copied.left_out(place, f"`{line}`: a spec has no list of constraints")

    def _requirement(self, text: str, place: Place, folder: Path) -> None:
        text = re.sub(r"\s+--hash[=\s]\S+", "", text).strip()
        if options := re.search(r"\s+(--?[a-z][\w-]*.*)", text.partition(";")[0]):
            # pip ignores an index here, but people write one to say where the package is.
            text = text.replace(options[0], "")
            self._obstruct(place)
            self.line(options[1], place, folder)
        if _PATH.match(text):
            self._local(text, place)
            return
        try:
            requests = parse_requirement(text, place, self._found.workspace).pip
        except InputError:
            url = _URL.fullmatch(text)
            if not url:
                raise
            self._mend_url(url[1], url[2], url[3] or "", place)
            return
        for request in requests:
            self._take(request.text, place)

    def _take(self, text: str, place: Place) -> None:
        requirement = Requirement(text)
        self._found.clues += pip_clues(requirement, place)
        self._listing.packages.append(Package("pip", canonicalize_name(requirement.name), text, place))

    def _local(self, text: str, place: Place) -> None:
        try:
            requests = parse_requirement(text, place, self._found.workspace)
        except InputError as fault:
            is_wheel = text.endswith(".whl")
            remedy = (
                "put it in one of your `wheel_folders`, and ask for it by name" if is_wheel else _BUILD_IT
            )
            self._refuse(place, f"`{text}`: {fault.cause}; {remedy}")
            return
        self._listing.packages.append(Package("pip", text, text, place))
        for request in requests.pip:
            self._found.clues += pip_clues(Requirement(request.text), place)

    def _mend_url(self, name: str | None, url: str, marker: str, place: Place) -> None:
        """One that pip takes and the image's build does not: it has no name, or is out of its reach."""
        self._obstruct(place)
        if name and url.startswith("file:"):
            self._found.remarks.guessed(place, f"{name} from the index, since `{url}` is on another machine")
            self._take(name + marker, place)
            return
        address, _, fragment = url.partition("#")
        https = re.sub(r"^git(\+git|\+ssh)?://(git@)?|^git\+git@", "git+https://", address)
        https = re.sub(r"^(git\+https://[^/:@]+):(?!\d+/)", r"\1/", https)
        parts = dict(part.partition("=")[::2] for part in fragment.split("&") if part)
        egg = parts.pop("egg", None)
        named = name or egg or _name_in(parts.get("subdirectory") or https)
        rest = "&".join(f"{key}={value}" for key, value in parts.items())
        try:
            text = f"{named} @ {https}{'#' * bool(rest)}{rest}{marker}"
            (request,) = parse_requirement(text, place, self._found.workspace).pip
        except InputError as fault:
            self._found.remarks.left_out(place, f"`{url}`: {fault.cause}. {' '.join(fault.advice)}")
            return
        if https != address:
            self._found.remarks.guessed(place, f"{named} over https, since the image's build has no SSH key")
        if not (name or egg or https.endswith(".whl")):
            self._found.remarks.guessed(place, f"the name `{named}` for {url}, from its address")
        self._take(request.text, place)

    def _refuse(self, place: Place, why: str) -> None:
        self._obstruct(place)
        self._found.remarks.left_out(place, why)

    def _obstruct(self, place: Place) -> None:
        self._listing.obstacle = (
            self._listing.obstacle or f"{place.file}:{place.line} cannot be used as it is"
        )


def _name_in(url: str) -> str:
    path = unquote(re.sub(r"^[^/]*//[^/]*|\?.*", "", url))
    last = re.sub(r"(@.*|/(archive|releases)/.*(?<!\.whl))$", "", path).rstrip("/").rpartition("/")[2]
    return canonicalize_name(re.sub(r"(\.git|-\d.*|\.zip|\.tar\.gz)$", "", last))
