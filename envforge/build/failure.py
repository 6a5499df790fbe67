"""Whose fault a failed build is, and what to say of it."""

import re
from pathlib import Path

from envforge.build.steps import Step
from envforge.errors import BuildError, EnvforgeError, HostError
from envforge.explain.explainer import explain_file
from envforge.explain.wording import NOTHING_KNOWN, described
from envforge.host.engine import FULL_DISK_REMEDY, EngineLost, tells_of_full_disk

_CONNECTION_LOST = re.compile(r"ERROR: .*(Unavailable(:| desc =) |error during connect)")
# As uv and rattler say it. The remedies are for a locked build, so `explain` could not give them.
_BAD_DOWNLOADS = {
    "error reading a body from connection": (
        "A download was cut short. Build again: the finished steps are cached."
    ),
    "hash mismatch": (
        "A download is not the file that the lock names, so it was not installed.\n"
        "Check the mirror or proxy; if the file was really replaced, run `envforge lock --upgrade PACKAGE`."
    ),
}


def failure(step: Step, log_path: Path) -> EnvforgeError:
    """`step` is the one that failed, or else stands for buildx itself."""
    if not step.is_shown and any(map(_CONNECTION_LOST.match, step.lines)):
        return EngineLost()
    printed = "\n".join(step.lines)
    lines, full_log = [f"| {line}" for line in step.lines], f"The full log is {log_path}"
    if tells_of_full_disk(printed):
        return HostError(f"the engine's disk filled up at: {step.title}", *lines, FULL_DISK_REMEDY, full_log)
    known = explain_file(log_path)
    advice = [
        *(text for words, text in _BAD_DOWNLOADS.items() if words in printed.lower()),
        *described(known, log_path.name),
    ]
    cause = f"the build failed at: {step.title}"
    return BuildError(cause, *lines, *(advice or [NOTHING_KNOWN]), full_log, explanations=known)
