"""What to write or advise on an Arm machine, where an amd64 image is emulated and gdb does not work in it."""

import platform
from functools import cache

from envforge.common.platforms import PLATFORMS
from envforge.formats.yaml_tree import load_data
from envforge.frameworks.data import Rule
from envforge.plan.compat_data import DATA
from envforge.plan.model import Plan

BOTH_PLATFORMS = f"platforms: [{', '.join(PLATFORMS)}]"


class ArmReleases(Rule):
    starter: str


@cache
def arm_releases(framework: str) -> ArmReleases:
    return ArmReleases.model_validate(load_data(DATA / "arm.yaml")[framework])


def host_is_arm() -> bool:
    return platform.machine() in ("arm64", "aarch64")


def obstacle_to_arm(plan: Plan) -> str | None:
    """Why the same spec would not lock for linux/arm64, as far as the data tells."""
    if plan.cuda:
        return "envforge knows no CUDA builds for linux/arm64"
    framework = plan.framework
    if framework is None or framework.source in ("conda-forge", "source"):
        return None
    releases = arm_releases(framework.name)
    if releases.covers(framework.version):
        return None
    return f"{framework} has no wheels for linux/arm64, but {framework.name} {releases.starter} does"
