"""pyproject.toml: the standard table, and the places where Poetry, uv, PDM and setuptools keep more."""

import posixpath
import re
from pathlib import Path
from typing import Any

from envforge.common.files import read_text, shown
from envforge.common.toml import tomllib
from envforge.common.words import listed, pasted_text_advice
from envforge.errors import InputError, Place
from envforge.importing.clues import framework_of, python_clue
from envforge.importing.findings import Findings
from envforge.importing.packages.poetry import poetry_limits, poetry_requirements
from envforge.importing.packages.requirements import PipLines, read_requirements_file
from envforge.plan.packages.pyproject import declared_dependencies


def read_pyproject(path: Path, found: Findings) -> None:
    file = _File(path)
    if limits := file.get(str, "project", "requires-python"):
        found.clues.append(python_clue(limits, f"requires-python {limits}", file.place("requires-python")))
    listing = found.new_listing(path)
    pip, folder = PipLines(found, listing), listing.reference and posixpath.dirname(listing.reference[1])
    is_dynamic = "dependencies" in file.get(list, "project", "dynamic")
    listing.reference = ("pip", f"./{folder}" if folder else ".")
    poetry = file.get(dict, "tool", "poetry", "dependencies")
    if isinstance(python := poetry.get("python"), str):
        found.clues.append(python_clue(poetry_limits(python), f"python {python}", file.place("python")))
    if file.get(dict, "project") and not is_dynamic:
        if path.name != "pyproject.toml":
            listing.obstacle = "it is not named pyproject.toml"
        texts = file.get(list, "project", "dependencies")
        for text in (
            texts if listing.obstacle else declared_dependencies(path.parent, [], file.place("dependencies"))
        ):
            pip.line(str(text), file.place(re.split(r"[^\w.-]", str(text))[0]), path.parent)
    elif poetry:
        listing.obstacle = "its dependencies are in Poetry's own form"
        for name, wanted in poetry.items():
            for text in poetry_requirements(name, wanted):
                pip.line(text, file.place(name), path.parent)
    else:
        found.listings.remove(listing)
        _dynamic_dependencies(file, found)
    for keys in (("uv", "index"), ("poetry", "source"), ("pdm", "source")):
        urls = [
            str(index.get("url", "")) for index in file.get(list, "tool", *keys) if isinstance(index, dict)
        ]
        # Where extras choose between a CPU and a CUDA index, the CUDA image serves both.
        for url in sorted(filter(None, urls), key=lambda url: "cpu" in url):
            pip.index(url, url, file.place(url))
    _note_the_rest(file, listing.reference[1], found)


class _File:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = read_text(path)
        try:
            self._tables = tomllib.loads(self._text)
        except tomllib.TOMLDecodeError as error:
            at = re.search(r" \(at line (\d+), column (\d+)\)", str(error))
            place = Place(shown(path), *map(int, at.groups())) if at else Place(shown(path))
            cause = str(error).removesuffix(at[0] if at else "")
            advice = pasted_text_advice(self._text.split("\n")[place.line - 1]) or ["Mend it."]
            raise InputError(f"broken TOML: {cause}", *advice, place=place) from None

    def get(self, kind: type, *keys: str) -> Any:
        """An empty one where it is absent or of another kind."""
        value: Any = self._tables
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, kind) else kind()

    def place(self, word: str) -> Place:
        """The TOML reader keeps no places, so this is where the word first starts a key or a value."""
        pattern = rf"""(?im)^[^#\n]*?(?:^|["'\[.]){re.escape(word)}(?![\w-])"""
        match = re.search(pattern, self._text)
        return Place(shown(self.path), self._text.count("\n", 0, match.start()) + 1 if match else 1)


def _dynamic_dependencies(file: _File, found: Findings) -> None:
    keys = ("tool", "setuptools", "dynamic", "dependencies", "file")
    names = file.get(list, *keys) or filter(None, [file.get(str, *keys)])
    paths = [file.path.parent / str(name) for name in names]
    for path in paths:
        read_requirements_file(path, found)
    if not paths:
        why = "they are not listed here, and envforge does not run setup.py; import a requirements file"
        found.remarks.left_out(file.place("dynamic"), f"the project's dependencies: {why}")


def _note_the_rest(file: _File, project: str, found: Findings) -> None:
    remarks = found.remarks
    if extras := list(file.get(dict, "project", "optional-dependencies")):
        remedy = f'for one, write "{project}[{extras[0]}]" under `packages.pip`'
        remarks.left_out(file.place("optional-dependencies"), f"the extras {listed(extras)}; {remedy}")
    for keys in (("dependency-groups",), ("tool", "poetry", "group"), ("tool", "poetry", "dev-dependencies")):
        if names := file.get(dict, *keys):
            remedy = "list what you need under `packages.pip`"
            remarks.left_out(file.place(keys[-1]), f"`{'.'.join(keys)}` ({listed(names)}); {remedy}")
    sources = [name for name in file.get(dict, "tool", "uv", "sources") if not framework_of(name)]
    if sources:
        remedy = "write NAME @ URL under `packages.pip`"
        remarks.left_out(file.place("sources"), f"uv's sources for {listed(sources)}; {remedy}")
    for key in ("override-dependencies", "constraint-dependencies"):
        if file.get(list, "tool", "uv", key):
            remarks.left_out(file.place(key), f"uv's `{key}`")
    for text in file.get(list, "build-system", "requires"):
        if framework_of(re.split(r"[^\w.-]", str(text))[0].lower()):
            why = f"it is compiled against `{text}`; build it in the container"
            remarks.left_out(file.place("build-system"), f"the project's own extension: {why}")
