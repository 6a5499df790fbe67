"""Whose fault a failed build is, and what to say of it."""

from envforge.engine.errors import FULL_DISK_REMEDY, StepFailed, reports_full_disk
from envforge.errors import BuildError, EnvforgeError, HostError
from envforge.explain.match import explain_file
from envforge.explain.messages import NOTHING_KNOWN, describe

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


def explained(step: StepFailed) -> EnvforgeError:
    printed = "\n".join(step.last_lines)
    lines, full_log = [f"| {line}" for line in step.last_lines], f"The full log is {step.log}"
    if reports_full_disk(printed):
        return HostError(f"the engine's disk filled up at: {step.title}", *lines, FULL_DISK_REMEDY, full_log)
    known = explain_file(step.log)
    advice = [text for words, text in _BAD_DOWNLOADS.items() if words in printed.lower()]
    advice += describe(known, step.log.name)
    return BuildError(step.cause, *lines, *(advice or [NOTHING_KNOWN]), full_log, explanations=known)
