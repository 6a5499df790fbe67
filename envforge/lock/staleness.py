"""Whether a lock still matches its spec."""

from envforge.common.files import display_path
from envforge.common.text import join_words
from envforge.errors import InputError
from envforge.lock.extensions import remote_extensions
from envforge.lock.model import (
    LockedEnvironment,
)
from envforge.lock.solve_requests import (
    conda_solve_request,
    pip_solve_request,
    tools_solve_request,
)
from envforge.lock.source_build import (
    is_source_stale,
)
from envforge.plan.model import Plan


def stale_parts(plan: Plan, lock: LockedEnvironment) -> list[str]:
    """What the spec now asks for differently. It needs no index."""
    extensions = lock.pins.extensions
    differs = {
        "the extensions": {pin.asked for pin in extensions} != remote_extensions(plan).keys(),
        "the source": is_source_stale(plan, lock.pins.source, lock.pins.pip),
        "the base": lock.base.image != plan.base,
        "the tools": lock.pins.tools.inputs != tools_solve_request(plan).inputs,
        "the conda packages": lock.pins.conda.inputs != conda_solve_request(plan, extensions).inputs,
        "the pip packages": lock.pins.pip.inputs
        != pip_solve_request(plan, lock.pins.conda, extensions).inputs,
    }
    return [part for part in differs if differs[part]]


def require_fresh(plan: Plan, lock: LockedEnvironment | None) -> LockedEnvironment:
    name, remedy = display_path(plan.project.lock_path), "Run `envforge lock`, and commit the lock."
    if not plan.project.lock_path.exists():
        raise InputError(f"--locked needs {name}, which does not exist", remedy)
    if lock is None:
        raise InputError(
            f"{name} is stale: it lacks {plan.project.label} for {plan.project.platform}", remedy
        )
    if stale := stale_parts(plan, lock):
        raise InputError(f"{name} is stale: the spec has changed {join_words(stale)}", remedy)
    return lock
