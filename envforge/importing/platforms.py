"""Gives a new spec both platforms on an Arm machine, as `init` does."""

from envforge.common.platforms import PLATFORMS
from envforge.importing.draft import Draft
from envforge.importing.report import Remarks
from envforge.plan.arm import host_is_arm, obstacle_to_arm


def with_platforms(draft: Draft, remarks: Remarks, *, had_arm: bool) -> Draft:
    """`had_arm` is for a starter that was written on an Arm machine, and has lost its `platforms` since."""
    if not (had_arm or host_is_arm()):
        return draft
    if obstacle := obstacle_to_arm(draft.plan()):
        remarks.left_out(None, f"linux/arm64: {obstacle}. An Arm machine emulates this image, without gdb")
        return draft
    remarks.guessed(None, "both platforms, for an Arm machine; remove linux/arm64 if a package lacks it")
    return draft.with_value(["platforms"], list(PLATFORMS))
