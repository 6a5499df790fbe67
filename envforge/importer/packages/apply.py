"""Puts each file's packages in the spec: by naming the file, or else as a copy."""

import posixpath

from envforge.common.files import display_path
from envforge.common.text import counted, join_words
from envforge.errors import Place
from envforge.formats.locations import without_editable
from envforge.frameworks import SECOND_FRAMEWORKS
from envforge.importer.draft import Draft
from envforge.importer.findings import Package, PackageList
from envforge.importer.report import ImportLog
from envforge.importer.secrets import HAS_A_SECRET, holds_secret
from envforge.importer.versions.hints import framework_of, is_companion
from envforge.plan.extensions.planner import plan_extensions
from envforge.plan.packages.collect import comes_with_the_image
from envforge.plan.packages.lists import read_listed


def with_packages(draft: Draft, package_list: PackageList, framework: str | None, log: ImportLog) -> Draft:
    if not (package_list.reference or package_list.packages):
        return draft
    project = draft.project()
    key, name = package_list.reference or ("files", "")
    is_named = name and posixpath.normpath(name) in map(_path_in, getattr(project.spec.packages, key))
    rivals = [package for package in package_list.packages if _is_rival(package, framework)]
    compiled = {extension.name for extension in plan_extensions(project)}
    obstacle = package_list.obstacle or ("it names another framework" if rivals else None)
    if obstacle and not is_named:
        for package in rivals:
            second = SECOND_FRAMEWORKS[_framework(package) or ""]
            why = f"this spec is for {framework}; to have both, add `{second}` to `packages.pip`"
            log.left_out(package.place, f"`{package.text}`: {why}", needs_action=True)
        packages = [
            p for p in package_list.packages if p not in rivals and (p.key != "pip" or p.name not in compiled)
        ]
        names = {package.name for package in packages}
        limits = [limit for limit in package_list.constraints if limit.name in names]
        return _with_copy(draft, package_list, packages + limits, obstacle, framework, log)
    log.took(Place(display_path(package_list.path)), f"its packages, as `{name}` under `packages.{key}`")
    return draft if is_named else draft.with_value(["packages", key], [name])


def _is_rival(package: Package, framework: str | None) -> bool:
    """Paddle for the CPU can be a plain package beside torch, as for PaddleOCR."""
    return _framework(package) not in (None, framework) and not _is_second(package, framework)


def _is_second(package: Package, framework: str | None) -> bool:
    return framework == "torch" and (package.key, package.name) == ("pip", SECOND_FRAMEWORKS["paddle"])


def _framework(package: Package) -> str | None:
    return framework_of(package.name) if package.key != "channels" and package.name != "paddle" else None


def _path_in(text: str) -> str:
    return posixpath.normpath(without_editable(text).partition("[")[0].strip())


def _with_copy(
    draft: Draft,
    package_list: PackageList,
    packages: list[Package],
    why: str,
    framework: str | None,
    log: ImportLog,
) -> Draft:
    project = draft.project()
    own = read_listed(project, plan_extensions(project)).own
    chosen = {
        (key, request.name) for key in ("pip", "conda") for request in getattr(own, key) if request.unpinned
    }
    added: dict[str, list[str]] = {"channels": [], "conda": [], "pip": []}
    count, superseded = 0, []
    for package in packages:
        key, text = package.key, package.text
        is_framework = _framework(package) and not _is_second(package, framework)
        if is_companion(package.name):
            key, text = "pip", package.name  # its version follows the framework's
        elif key != "channels" and (is_framework or comes_with_the_image(package.name)):
            superseded.append(package.name)
            continue
        if holds_secret(text):
            log.left_out(package.place, f"`{text}`: {HAS_A_SECRET}")
        elif text in getattr(project.spec.packages, key) or text in added[key]:
            count += key != "channels"
        elif (key, package.name) in chosen:
            log.left_out(package.place, f"`{text}`, since the spec already has a version of this package")
        else:
            count += key != "channels"
            added[key].append(text)
    place = Place(display_path(package_list.path))
    log.took(place, f"a copy of {counted(count, 'package')}, and not the file, because {why}")
    if superseded:
        why = "other keys of the spec choose these packages"
        log.left_out(place, f"the lines for {join_words(dict.fromkeys(superseded))}: {why}")
    log.add(package_list.if_copied)
    for key, texts in added.items():
        draft = draft.with_value(["packages", key], texts)
    return draft
