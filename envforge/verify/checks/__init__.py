"""The checks that a spec has. Each built-in check is one decorated function in this package."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from envforge.common.text import suggest
from envforge.errors import InputError
from envforge.plan.model import Plan
from envforge.verify.checks import debuggers, environment, programs, workspace
from envforge.verify.checks.definition import Check, Target
from envforge.verify.probe import Probe
from envforge.verify.results import CheckResult

BUILT_IN_CHECKS = (
    *(check.id for check in [*environment.CHECKS, *programs.CHECKS, *debuggers.CHECKS]),
    workspace.ID,
)


def _checks_of(plan: Plan) -> list[Check]:
    imports = map(programs.import_check, plan.extensions)
    checks = [*environment.CHECKS, *imports, *programs.CHECKS, *debuggers.CHECKS]
    return [check for check in checks if check.applies(plan)]


def probes(target: Target) -> list[Probe]:
    return [check.probe_for(target) for check in _checks_of(target.plan)]


def validate_check_ids(plan: Plan) -> None:
    project = plan.project
    ids = [
        *BUILT_IN_CHECKS,
        *(extension.check_id for extension in plan.extensions),
        *(f"launch:{entry.name}" for entry in project.spec.launch),
    ]
    for index, test in enumerate(project.spec.tests):
        if f"test:{test.name}" in ids:
            place = project.place("tests", index, "name")
            raise InputError(
                f"two tests are named `{test.name}`", "Rename one of the two tests.", place=place
            )
        ids.append(f"test:{test.name}")
    for skipped in project.spec.skip_checks:
        place = project.tree.key_place(["skip_checks", skipped])
        if skipped not in ids:
            raise InputError(f"there is no check `{skipped}`", suggest(skipped, ids), place=place)


def require_known_checks(patterns: Sequence[str], plans: Sequence[Plan]) -> None:
    ids = [workspace.ID]
    for plan in plans:
        ids += [check.id for check in _checks_of(plan)]
        ids += [f"launch:{launch.name}" for launch in plan.launches]
        ids += [f"test:{test.name}" for test in plan.project.spec.tests]
    for pattern in patterns:
        if not any(is_selected(id, [pattern]) for id in ids):
            raise InputError(
                f"this spec has no check `{pattern}`", suggest(pattern, list(dict.fromkeys(ids)))
            )


def is_selected(id: str, patterns: Sequence[str]) -> bool:
    """With no pattern, every check is. A name may have a character, such as `[`, that a pattern reads."""
    return not patterns or any(id == pattern or fnmatchcase(id, pattern) for pattern in patterns)


def is_fault_of_image(result: CheckResult) -> bool:
    """A failure in the user's own code, or of the workspace mount, is no reason to distrust the image."""
    is_users = result.id.startswith(("test:", "launch:", "import:"))
    return result.status == "failed" and not is_users and result.id != workspace.ID


def require_gpu_checks(results: list[CheckResult], target: Target) -> list[CheckResult]:
    """Turns each check that needs a GPU, and did not run, into a failure."""
    plan = target.plan
    required = {
        check.id for check in _checks_of(plan) if check.needs_gpu and not check.why_impossible(target)
    }
    required |= {f"test:{test.name}" for test in plan.project.spec.tests if test.gpus}
    required |= {f"launch:{launch.name}" for launch in plan.launches if launch.gpus_needed(has_gpu=True)}
    required -= plan.project.spec.skip_checks.keys()
    required.add("gpu")  # or a spec could pass `--require-gpu` without using one
    if not plan.cuda:
        results = [*results, CheckResult("gpu", "skipped", "the spec has no `cuda`")]
    return [_as_failure(result) if result.id in required else result for result in results]


def _as_failure(result: CheckResult) -> CheckResult:
    if result.status != "skipped":
        return result
    return replace(
        result, status="failed", detail=f"a GPU is required, but this was not run: {result.detail}"
    )
