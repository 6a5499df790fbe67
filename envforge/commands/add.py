"""`add`: puts packages in the spec and builds, or else leaves everything as it was."""

from collections.abc import Callable, Sequence
from pathlib import Path

from envforge.common.files import content_of, display_path, journaling, write_text
from envforge.common.progress import Progress
from envforge.common.text import join_words
from envforge.errors import InputError
from envforge.formats.yaml_tree import parse_yaml
from envforge.host.state import State
from envforge.importer.draft import Draft
from envforge.report.model import Report
from envforge.spec.project import Project, load_project, project_of
from envforge.verify.checks import is_fault_of_image


def add_packages(
    spec: Path, kind: str, packages: Sequence[str], build: Callable[[], Report], progress: Progress
) -> Report:
    """`kind` is pip, conda or apt."""
    if not packages:
        raise InputError("there is no package to add", "Name a package, as in `envforge add einops`.")
    project = load_project(spec)
    present = getattr(project.spec.packages, kind)
    if repeated := [package for package in packages if package in present]:
        progress.note(f"the spec has {join_words(repeated)} already")
    new = [package for package in dict.fromkeys(packages) if package not in present]
    draft = Draft.at(project.path).with_value(("packages", kind), new)
    project_of(parse_yaml(draft.text, project.tree.place.file), project.path)  # refuses a malformed name
    is_added = False
    with journaling() as journal:
        try:
            draft.save()
            report = build()
            # The user's own tests may have failed before, and are no reason to refuse a package.
            checks = (check for environment in report.environments for check in environment.checks)
            is_added = not any(map(is_fault_of_image, checks))
        finally:
            if not is_added:
                _undo(dict(journal), project, progress)
    return report


def _undo(
    journal: dict[Path, tuple[bytes | None, bytes | None]], project: Project, progress: Progress
) -> None:
    """The spec, the lock, the rendered files, and the record of which image was built last."""
    folders = {state.folder.resolve() for state in State.all() if state.spec == project.path}
    for path, (first, last) in journal.items():
        if path.parent in folders and path.name != "build.json":
            continue
        if content_of(path) not in (first, last):
            progress.note(f"{display_path(path)} was edited during the build, so envforge did not restore it")
        elif first is None:
            path.unlink(missing_ok=True)
        else:
            write_text(path, first)
    progress.note("nothing was added")
