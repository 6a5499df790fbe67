"""Installs the launcher or the test runner that an entry needs, if no file asks for it."""

from envforge.errors import InputError
from envforge.formats.python_project import declared_dependencies, read_pyproject
from envforge.importer.draft import Draft
from envforge.importer.launches.candidate import LaunchCandidate
from envforge.importer.report import ImportLog
from envforge.plan.pip_requests import pip_request

_PACKAGES = ("deepspeed", "accelerate", "pytest")


def with_launchers(draft: Draft, starts: list[LaunchCandidate], log: ImportLog) -> Draft:
    for package in _PACKAGES:
        needing = (
            start for start in starts if (start.launcher or start.module or "").split(".")[0] == package
        )
        if start := next(needing, None):
            requests = draft.plan().requests
            if package not in {
                *(request.name for request in requests.pip + requests.conda),
                *requests.overruled,
            }:
                text = _extra_with(package, draft, start) or package
                log.took(
                    start.place, f"`{text}` under `packages.pip`, because `{start.name}` needs {package}"
                )
                draft = draft.with_value(["packages", "pip"], [text])
    return draft


def _extra_with(package: str, draft: Draft, start: LaunchCandidate) -> str | None:
    """The smallest extra of the project that has it, since that has the project's own pin."""
    folder, sizes = draft.project().workspace, {}
    try:
        project = read_pyproject(folder, start.place).project
        for extra in project.extras if project else ():
            names = [
                pip_request(text, start.place).name
                for text in declared_dependencies(folder, [extra], start.place)
            ]
            if package in names:
                sizes[extra] = len(names)
    except InputError:
        return None
    return f".[{min(sizes, key=sizes.__getitem__)}]" if sizes else None
