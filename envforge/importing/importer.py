"""Reads the files, adds what they hold to the spec, and writes it if it plans."""

from collections.abc import Iterable
from pathlib import Path

from packaging.specifiers import SpecifierSet

from envforge.errors import InputError
from envforge.importing.clues import Clue
from envforge.importing.draft import Draft
from envforge.importing.findings import Findings
from envforge.importing.kinds import reader_for
from envforge.importing.launches.adding import with_launches
from envforge.importing.packages.adding import with_packages
from envforge.importing.report import ImportReport
from envforge.importing.versions import choose_framework_name, opened, with_versions
from envforge.plan.frameworks import FRAMEWORKS


def import_into(spec: Path, files: Iterable[Path]) -> ImportReport:
    paths = {path.resolve(): path for path in files}
    if not paths:
        raise InputError("there is no file to import", "Name one, such as requirements.txt.")
    if spec.resolve() in paths:
        raise InputError("a spec cannot be imported into itself", "Name the spec with --spec alone.")
    draft, found = Draft.at(spec), Findings(spec.parent.resolve())
    for path in paths.values():
        reader_for(path)(path, found)
    clues = [*found.clues, *_launchers_frameworks(found)]
    framework = choose_framework_name(draft, clues)
    draft, open_keys = opened(draft, framework)
    for listing in found.listings:
        draft = with_packages(draft, listing, framework, found.remarks)
    draft = with_versions(draft, framework, open_keys, clues, found.remarks)
    draft = with_launches(draft, found.starts, found.remarks)
    draft.plan()
    return found.remarks.report(spec, draft.save())


def _launchers_frameworks(found: Findings) -> list[Clue]:
    return [
        Clue(name, SpecifierSet(), start.launcher, start.place, is_weak=True)
        for start in found.starts
        for name in FRAMEWORKS
        if start.launcher and start.launcher.startswith(name)
    ]
