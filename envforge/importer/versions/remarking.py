"""Tells which line each version came from, and why another line did not get its way."""

from packaging.version import Version

from envforge.common.text import join_words
from envforge.importer.clues import Clue, framework_of, is_companion
from envforge.importer.report import Remarks
from envforge.importer.versions.fit import TITLES, as_number, distance, fits, versions_of
from envforge.plan.facts import known_releases, toolchain
from envforge.plan.flavours import cuda_versions
from envforge.plan.model import Plan

# The editor's Python debugger warns of anything older.
_OLDEST_FOR_THE_EDITOR = "3.9"


def remark_on_versions(
    plan: Plan, written: dict[str, str], open_keys: set[str], clues: list[Clue], remarks: Remarks
) -> None:
    framework, python = plan.framework, plan.python_minor
    have = versions_of(plan)
    together = join_words(f"{TITLES.get(key, key)} {version}" for key, version in have.items())
    explained: set[str] = set()
    refused: set[tuple[str, str]] = set()
    for clue in (clue for clue in clues if clue.holds_for(python)):
        key = framework_of(clue.subject) or clue.subject.replace("cpu", "cuda")
        is_met = fits(clue, plan)
        chosen = f"{TITLES.get(key, key)} {have[key]}" if key in have else "an image for the CPU"
        if key not in have and key != "cuda":
            continue  # the other framework, whose lines are reported as packages
        if key in explained or key not in open_keys:
            # A companion follows the framework, and one line may give the same CUDA as another.
            if not is_met and not is_companion(clue.subject) and (key, str(clue.versions)) not in refused:
                remarks.left_out(clue.place, f"`{clue.source}`, since the spec has {chosen}")
        elif not is_met:
            why = _why_not(clue, plan)
            remarks.guessed(clue.place, f"`{clue.source}` {why}. The nearest that work: {together}")
        elif (clue.is_pin or clue.subject == "cpu") and not clue.is_weak and not is_companion(clue.subject):
            remarks.took(clue.place, f"{chosen}, from `{clue.source}`")
        else:
            remarks.guessed(clue.place, f"{chosen}, which suits `{clue.source}`")
        explained.add(key)
        refused |= set() if is_met else {(key, str(clue.versions))}
    for key in (key for key in written if key not in explained):
        remarks.guessed(None, f"{TITLES.get(key, key)} {written[key]}, as no file names a version")
    if "python" in written and Version(python) < Version(_OLDEST_FOR_THE_EDITOR):
        remarks.guessed(
            None,
            f"Python {python} gets an older debugpy, and the editor warns of it; "
            f"{_OLDEST_FOR_THE_EDITOR} is the nearest with no warning",
        )
    if not framework:
        remarks.guessed(None, "no framework, as no file names torch or Paddle; add one if a package needs it")
    elif "cuda" in open_keys - explained:
        remarks.guessed(None, "an image for the CPU, as no file names CUDA; for a GPU, add `cuda: auto`")


def _why_not(clue: Clue, plan: Plan) -> str:
    if clue.subject == "python":
        known, judge = list(toolchain().python.supported), "envforge and debugpy"
    elif plan.framework and clue.subject not in ("cuda", "cpu"):
        releases = known_releases(plan.framework.name, plan.project.spec.compatibility)
        known = [release.companions.get(clue.subject, number) for number, release in releases.items()]
        judge = "envforge"
    else:
        known, judge = cuda_versions(plan.framework.release.wheels if plan.framework else ()), ""
    if any(not distance(clue, other, plan.python_minor) for other in known):
        return "does not work with the other versions"
    if not judge:
        return f"fits no build of {plan.framework}" if plan.framework else "is no CUDA that envforge knows"
    if all(as_number(limit.version) <= as_number(known[0]) for limit in clue.versions):
        return f"is too old for {judge}"
    return "is no release that envforge knows"
