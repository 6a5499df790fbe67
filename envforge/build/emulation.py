"""The warning for an image whose processor is not the engine's."""

from collections.abc import Sequence

from envforge.common.platforms import ARM64
from envforge.common.progress import Progress
from envforge.engine.base import Engine
from envforge.plan.arm import BOTH_PLATFORMS, obstacle_to_arm
from envforge.plan.model import Plan


def warn_of_emulation(plans: Sequence[Plan], engine: Engine, progress: Progress) -> None:
    warnings = (
        f"the engine is {engine.platform or engine.machine}, so it has to emulate a {plan.project.platform} "
        f"image. That is much slower, and gdb does not work there. {_remedy(plan, engine)}"
        for plan in plans
        if plan.project.platform != engine.platform
    )
    for warning in dict.fromkeys(warnings):
        progress.note(warning)


def _remedy(plan: Plan, engine: Engine) -> str:
    other_machine = f"To debug C++, work on a {plan.project.platform} machine"
    if engine.platform is None:
        return f"{other_machine}."
    if engine.platform == ARM64 and (obstacle := obstacle_to_arm(plan)):
        return f"{other_machine}, or change the spec: {obstacle}."
    if str(engine.platform) in plan.project.spec.platforms:
        return f"To debug C++, build a {engine.platform} variant; `envforge plan` lists them."
    return f"To build a native image, write `{BOTH_PLATFORMS}` in the spec."
