"""A project's own files: setup.py, and pyproject.toml with what Poetry, PDM and setuptools keep in it."""

import posixpath
import re
from pathlib import Path

from envforge.common.files import display_path, read_text
from envforge.common.text import join_words, pasted_text_advice
from envforge.errors import InputError, Place
from envforge.formats.pixi import pixi_tables
from envforge.formats.python_project import declared_dependencies, has_code_to_compile, tool_indexes
from envforge.formats.requirement_limits import require_few
from envforge.formats.setup_py import TooComplex, parse_python, setup_arguments
from envforge.formats.toml import TomlFile
from envforge.importer.findings import Findings, PackageList
from envforge.importer.packages.locks import take_lock
from envforge.importer.packages.pixi import read_pixi
from envforge.importer.packages.poetry import poetry_limits, poetry_requirements
from envforge.importer.packages.requirements import PipLines, read_requirements_file
from envforge.importer.packages.uv import read_uv_settings, require_short_list
from envforge.importer.versions.hints import python_hint

_INDEX_LISTS = (("uv", "index"), ("poetry", "source"), ("pdm", "source"))
_UNREAD = (
    ("dependency-groups",),
    ("tool", "poetry", "group"),
    ("tool", "poetry", "dev-dependencies"),
    ("tool", "pdm", "dev-dependencies"),
    ("tool", "hatch", "envs"),
    ("tool", "flit", "metadata"),
    ("tool", "conda-lock"),
)


def read_setup_py(path: Path, found: Findings) -> None:
    text = read_text(path)
    try:
        parse_python(text)
    except TooComplex as fault:
        remedy = "Simplify the file, or import a requirements file instead."
        raise InputError(fault.msg, remedy, place=Place(display_path(path), fault.lineno or 1)) from None
    except SyntaxError as fault:  # it may be for a newer Python than ours, so this is no error
        advice = " ".join(pasted_text_advice(fault.text or ""))
        why = (
            f"everything that this file declares, because Python cannot parse the file: {fault.msg}. {advice}"
        )
        found.log.left_out(Place(display_path(path), fault.lineno or 1), why.strip())
    if isinstance(limits := setup_arguments(text).get("python_requires"), str):
        found.hints.append(python_hint(limits, f"python_requires {limits}", Place(display_path(path))))
    read_project(path.parent, Place(display_path(path)), found)


def read_project(folder: Path, place: Place, found: Findings, extras: str = "") -> None:
    path = folder / "setup.py"
    package_list = _project_listing(path, found)
    PipLines(found, package_list).project(_folder_of(path, found) + extras, place)
    if not package_list.packages:  # it is an extension, or of no use
        package_list.reference = None


def read_pyproject(path: Path, found: Findings) -> None:
    file = TomlFile(path)
    pixi = pixi_tables(file)
    if pixi is not None:
        read_pixi(file, pixi, found)
    if pixi == () or (pixi and not file.get(str, "project", "name")):
        return
    if path.name != "pyproject.toml" and not (file.get(dict, "project") or file.get(dict, "tool")):
        remedy = (
            "The only TOML files that envforge imports are pyproject.toml and pixi.toml. "
            "Name one of these files."
        )
        raise InputError(
            "this file has no table that envforge knows", remedy, place=Place(display_path(path))
        )
    poetry = file.get(dict, "tool", "poetry", "dependencies")
    if limits := file.get(str, "project", "requires-python"):
        found.hints.append(python_hint(limits, f"requires-python {limits}", file.place("requires-python")))
    if isinstance(python := poetry.get("python"), str):
        place = file.place("python")
        found.hints.append(python_hint(poetry_limits(python, place, found.log), f"python {python}", place))
    package_list = _project_listing(path, found)
    pip, is_own = PipLines(found, package_list), path.name == "pyproject.toml" and not package_list.obstacle
    is_listed = file.get(dict, "project") and "dependencies" not in file.get(list, "project", "dynamic")
    if is_own and has_code_to_compile(path.parent):
        package_list.reference = None
        pip.project(_folder_of(path, found), file.place("build-system"))
    elif is_listed:
        package_list.obstacle = None if is_own else package_list.obstacle or "it is not named pyproject.toml"
        texts = file.get(list, "project", "dependencies")
        require_few(len(texts), file.place("dependencies"))
        for text in declared_dependencies(path.parent, [], file.place("dependencies")) if is_own else texts:
            place = file.place(re.split(r"[^\w.-]", str(text))[0], after="dependencies")
            pip.line(str(text), place, path.parent)
    elif poetry:
        package_list.obstacle = "its dependencies are in Poetry's format"
        count = sum(len(wanted) if isinstance(wanted, list) else 1 for wanted in poetry.values())
        require_few(count, file.place("dependencies"))
        for name, wanted in poetry.items():
            place = file.place(name)
            for text in poetry_requirements(name, wanted, place, found.log):
                pip.line(text, place, path.parent)
            if isinstance(wanted, dict) and "source" in wanted:
                pip.index_by_name(file, ("poetry", "source"), wanted["source"], name)
    else:
        package_list.reference = None
    if not is_listed and not poetry:
        _dependencies_elsewhere(file, found)
    for keys in _INDEX_LISTS:
        file_indexes = tool_indexes(file, keys)
        require_short_list(file_indexes, keys[1], file)
        # Where extras choose between a CPU and a CUDA index, the CUDA image serves both.
        for url in sorted(file_indexes.values(), key=lambda url: "cpu" in url):
            pip.index(url, url, file.place(url))
    read_uv_settings(file, package_list, found)
    for name in ("uv.lock", "poetry.lock"):
        take_lock(path.with_name(name), found)
    _note_the_rest(file, _folder_of(path, found), found)


def _folder_of(path: Path, found: Findings) -> str:
    relative = found.relative(path)
    return f"./{posixpath.dirname(relative)}".removesuffix("/") if relative else str(path.parent.resolve())


def _project_listing(path: Path, found: Findings) -> PackageList:
    package_list = found.new_package_list(path)
    package_list.reference = package_list.reference and ("pip", _folder_of(path, found))
    return package_list


def _dependencies_elsewhere(file: TomlFile, found: Findings) -> None:
    keys = ("tool", "setuptools", "dynamic", "dependencies", "file")
    names = file.get(list, *keys) or list(filter(None, [file.get(str, *keys)]))
    require_short_list(names, "file", file)
    for name in names:
        read_requirements_file(file.path.parent / str(name), found)
    if not names and (setup_py := file.path.with_name("setup.py")).is_file():
        read_setup_py(setup_py, found)
    elif not names:
        why = "they are not listed here; import a requirements file"
        found.log.left_out(file.place("dynamic"), f"the project's dependencies: {why}", needs_action=True)


def _note_the_rest(file: TomlFile, project: str, found: Findings) -> None:
    log = found.log
    if extras := list(file.get(dict, "project", "optional-dependencies")):
        remedy = f'to install an extra, write "{project}[{extras[0]}]" under `packages.pip`'
        log.left_out(file.place("optional-dependencies"), f"the extras {join_words(extras)}; {remedy}")
    for keys in _UNREAD:
        if names := file.get(dict, *keys):
            remedy = "list what you need under `packages.pip`"
            log.left_out(file.place(keys[-1]), f"`{'.'.join(keys)}` ({join_words(names)}); {remedy}")
