"""Reads the files, adds what they hold to the spec, and writes it if it plans."""

from collections.abc import Iterable
from pathlib import Path

from packaging.specifiers import SpecifierSet

from envforge.common.files import display_path, resolved
from envforge.errors import InputError, Place
from envforge.importer.clues import Clue, framework_of
from envforge.importer.draft import Draft
from envforge.importer.findings import Findings
from envforge.importer.kinds import reader_for
from envforge.importer.launches.adding import with_launches
from envforge.importer.packages.adding import with_packages
from envforge.importer.packages.indexes import Index
from envforge.importer.packages.routing import with_extensions, with_indexes, with_overrides
from envforge.importer.platforms import with_platforms
from envforge.importer.report import ImportReport, Remarks
from envforge.importer.source_code import imported_framework
from envforge.importer.versions.choosing import choose_framework_name, opened, with_versions
from envforge.importer.versions.fit import fits
from envforge.plan.frameworks import FRAMEWORKS


def import_into(spec: Path, files: Iterable[Path]) -> ImportReport:
    paths = {resolved(path): path for path in files}
    if not paths:
        raise InputError("there is no file to import", "Name one, such as requirements.txt.")
    if resolved(spec) in paths:
        raise InputError("a spec cannot be imported into itself", "Name the spec with --spec alone.")
    found = Findings(spec.parent.resolve(), frozenset(paths))
    try:
        return _import(spec, paths.values(), found)
    except InputError as error:  # it may quote a line of the file
        error.cause, *advice = (found.secrets.in_message(line) for line in (error.cause, *error.advice))
        error.args, error.advice = (error.cause,), tuple(advice)
        raise error from None


def _import(spec: Path, paths: Iterable[Path], found: Findings) -> ImportReport:
    draft = Draft.at(spec)
    for path in paths:
        try:
            reader_for(path)(path, found)
        except RecursionError:
            raise InputError(
                "this file is nested too deeply", "Flatten it.", place=Place(display_path(path))
            ) from None
    clues = [*found.clues, *_launchers_frameworks(found)]
    # A spec of the user's own may have no framework on purpose.
    if not any(framework_of(clue.subject) for clue in clues) and (draft.is_starter or not spec.exists()):
        clues += filter(None, [imported_framework(found.workspace)])
    draft = _with_environment(draft, found, clues)
    draft = with_overrides(draft, found.overrides, found.remarks)
    draft = with_launches(draft, found.starts, found.remarks, found.secrets)
    draft = with_platforms(draft, found.remarks)
    draft.plan()
    return found.remarks.report(spec, draft.save(), found.secrets)


def _with_environment(draft: Draft, found: Findings, clues: list[Clue]) -> Draft:
    """Which indexes suit the versions shows only once those are chosen, which takes the packages."""
    framework = choose_framework_name(draft, clues)
    draft, open_keys = opened(draft, framework)

    def attempt(indexes: list[Index], remarks: Remarks) -> Draft:
        result = with_extensions(with_indexes(draft, found, indexes, remarks), found, remarks)
        for listing in found.listings:
            result = with_packages(result, listing, framework, remarks)
        return with_versions(result, framework, open_keys, clues, remarks)

    remarks = Remarks()
    result = attempt(found.indexes, remarks)
    plan = result.plan()
    if misfits := [i for i in found.indexes if i.packages and not all(fits(clue, plan) for clue in i.clues)]:
        remarks = Remarks()
        result = attempt([index for index in found.indexes if index not in misfits], remarks)
    for index in misfits:
        advice = "its wheels are for another torch or CUDA; name one that suits under `packages.indexes`"
        remarks.left_out(index.place, f"the index in `{index.source}`: {advice}")
    found.remarks.add(remarks)
    return result


def _launchers_frameworks(found: Findings) -> list[Clue]:
    return [
        Clue(name, SpecifierSet(), start.launcher, start.place, is_weak=True)
        for start in found.starts
        for name in FRAMEWORKS
        if start.launcher and start.launcher.startswith(name)
    ]
