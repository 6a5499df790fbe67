"""Reads the files, adds what they hold to the spec, and writes it if it plans."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from packaging.specifiers import SpecifierSet

from envforge.common.files import display_path, resolved
from envforge.common.platforms import PLATFORMS
from envforge.common.text import printable
from envforge.errors import InputError, Place
from envforge.frameworks import FRAMEWORKS
from envforge.importer.discovery import Choice, choose_files
from envforge.importer.draft import Draft
from envforge.importer.file_types import reader_for
from envforge.importer.findings import Findings
from envforge.importer.launches.apply import with_launches
from envforge.importer.launches.launchers import with_launchers
from envforge.importer.packages.apply import with_packages
from envforge.importer.packages.indexes import ImportedIndex
from envforge.importer.packages.routes import with_extensions, with_indexes, with_overrides
from envforge.importer.packages.settings import with_lock_files, with_settings
from envforge.importer.report import ImportLog, ImportReport
from envforge.importer.source_code import imported_framework
from envforge.importer.versions.gpu_signs import signs_in_code, signs_in_start
from envforge.importer.versions.hints import VersionHint, framework_of
from envforge.importer.versions.infer import choose_framework_name, fits, opened, with_versions
from envforge.plan.arm import BOTH_PLATFORMS, host_is_arm, obstacle_to_arm


def import_into(spec: Path, files: Iterable[Path]) -> ImportReport:
    """With no files, it chooses among the project's own."""
    choice = Choice(list(files))
    if not choice.files:
        choice = choose_files(spec.parent)
    paths = {resolved(path): path for path in (*choice.files, *choice.optional)}
    if resolved(spec) in paths:
        raise InputError(
            "a spec cannot be imported into itself",
            "Name the spec only with --spec, and not as a file to import.",
        )
    found = Findings(spec.parent.resolve(), frozenset(paths))
    try:
        for path in paths.values():
            _read(path, found, is_optional=path in choice.optional)
        return replace(_import(spec, found), chose=tuple(map(printable, choice.reasons)))
    except InputError as error:  # it may quote a line of the file
        error.cause, *advice = (found.secrets.in_message(line) for line in (error.cause, *error.advice))
        error.args, error.advice = (error.cause,), tuple(advice)
        raise error from None


def _read(path: Path, found: Findings, *, is_optional: bool) -> None:
    place = Place(display_path(path))
    try:
        reader_for(path)(path, found)
    except RecursionError:
        raise InputError(
            "this file is nested too deeply", "Use fewer levels of nesting.", place=place
        ) from None
    except InputError as error:
        if not is_optional:
            raise
        found.log.left_out(error.place or place, f"the whole file: {error.cause}")


def _import(spec: Path, found: Findings) -> ImportReport:
    draft = Draft.at(spec)
    hints = [*found.hints, *_launchers_frameworks(found)]
    hints += (sign for start in found.candidates for sign in signs_in_start(start))
    if draft.is_starter or not spec.exists():
        hints += signs_in_code(found.workspace)
    # A spec of the user's own may have no framework on purpose.
    if not any(framework_of(hint.subject) for hint in hints) and (draft.is_starter or not spec.exists()):
        hints += filter(None, [imported_framework(found.workspace)])
    draft = _with_environment(draft, found, hints)
    draft = with_overrides(draft, found.overrides, found.log)
    draft = with_settings(with_lock_files(draft, found, found.log), found.settings, found.log)
    draft = with_launchers(draft, found.candidates, found.log)
    draft = with_launches(draft, found.candidates, found.log, found.secrets)
    draft = with_platforms(draft, found.log)
    draft.plan()
    return found.log.report(spec, draft.save(), found.secrets)


def _with_environment(draft: Draft, found: Findings, hints: list[VersionHint]) -> Draft:
    """Which indexes suit the versions shows only once those are chosen, which takes the packages."""
    framework = choose_framework_name(draft, hints)
    draft, open_keys = opened(draft, framework, hints)

    def attempt(indexes: list[ImportedIndex], log: ImportLog) -> Draft:
        result = with_extensions(with_indexes(draft, found, indexes, log), found, log)
        for package_list in found.package_lists:
            result = with_packages(result, package_list, framework, log)
        return with_versions(result, framework, open_keys, hints, log)

    log = ImportLog()
    result = attempt(found.indexes, log)
    plan = result.plan()
    if misfits := [i for i in found.indexes if i.packages and not all(fits(hint, plan) for hint in i.hints)]:
        log = ImportLog()
        result = attempt([index for index in found.indexes if index not in misfits], log)
    for index in misfits:
        advice = (
            "its wheels are for another torch or CUDA version; name a matching index under `packages.indexes`"
        )
        log.left_out(index.place, f"the index in `{index.source}`: {advice}")
    found.log.add(log)
    return result


def _launchers_frameworks(found: Findings) -> list[VersionHint]:
    return [
        VersionHint(name, SpecifierSet(), start.launcher, start.place, is_weak=True)
        for start in found.candidates
        for name in FRAMEWORKS
        if start.launcher and start.launcher.startswith(name)
    ]


def with_platforms(draft: Draft, log: ImportLog) -> Draft:
    """The last step, since the versions decide. A starter has lost its own `platforms` by then."""
    saved = Draft.at(draft.path)
    is_users_own = draft.path.exists() and not saved.is_starter
    if is_users_own or not (host_is_arm() or BOTH_PLATFORMS in saved.text):
        return draft
    if obstacle := obstacle_to_arm(draft.plan()):
        log.left_out(None, f"linux/arm64: {obstacle}. An Arm machine emulates this image, without gdb")
        return draft
    log.guessed(
        None,
        "both platforms, so that the image also runs on an Arm machine; "
        "remove linux/arm64 if a package has no build for it",
    )
    return draft.with_value(["platforms"], list(PLATFORMS))
