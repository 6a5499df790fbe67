"""Gives a new spec both platforms on an Arm machine, as `init` does."""

from envforge.common.platforms import PLATFORMS
from envforge.importer.draft import Draft
from envforge.importer.report import ImportLog
from envforge.plan.arm import BOTH_PLATFORMS, host_is_arm, obstacle_to_arm


def with_platforms(draft: Draft, log: ImportLog) -> Draft:
    """The last step, since the versions decide. A starter has lost its own `platforms` by then."""
    saved = Draft.at(draft.path)
    is_users_own = draft.path.exists() and not saved.is_starter
    if is_users_own or not (host_is_arm() or BOTH_PLATFORMS in saved.text):
        return draft
    if obstacle := obstacle_to_arm(draft.plan()):
        log.left_out(None, f"linux/arm64: {obstacle}. An Arm machine emulates this image, without gdb")
        return draft
    log.guessed(None, "both platforms, for an Arm machine; remove linux/arm64 if a package lacks it")
    return draft.with_value(["platforms"], list(PLATFORMS))
