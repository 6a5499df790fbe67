"""Which checks a spec has."""

from collections.abc import Iterable

from envforge.common.text import suggest
from envforge.errors import InputError
from envforge.plan.extensions.model import ExtensionPlan
from envforge.spec.project import Project

BUILT_IN_CHECKS = (
    *("source", "debug:source"),
    *("tools", "versions", "framework", "libraries", "extension", "cuda-extension", "gpu"),
    *("distributed", "cpp-program", "workspace"),
    *(
        f"debug:{kind}"
        for kind in ("python", "gdb-python", "mixed", "launcher", "binary", "attach", "cuda-gdb")
    ),
)


def validate_check_ids(project: Project, extensions: Iterable[ExtensionPlan]) -> None:
    ids = [
        *BUILT_IN_CHECKS,
        *(extension.check_id for extension in extensions),
        *(f"launch:{entry.name}" for entry in project.spec.launch),
    ]
    for index, test in enumerate(project.spec.tests):
        if f"test:{test.name}" in ids:
            place = project.place("tests", index, "name")
            raise InputError(f"two tests are named `{test.name}`", "Rename one.", place=place)
        ids.append(f"test:{test.name}")
    for skipped in project.spec.skip_checks:
        place = project.tree.key_place(["skip_checks", skipped])
        if skipped not in ids:
            raise InputError(f"there is no check `{skipped}`", suggest(skipped, ids), place=place)
