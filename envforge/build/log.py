"""What a build's log means to the user: the title of each step, and the cause of a failure."""

import re
import textwrap
from collections.abc import Sequence

from envforge.engine.errors import FULL_DISK_REMEDY, StepFailed, reports_full_disk
from envforge.errors import BuildError, EnvforgeError, HostError
from envforge.explain.match import diagnose_file
from envforge.explain.messages import NOTHING_KNOWN, describe, describe_first

# What a RUN step is for, by a telling part of its command. The first that fits counts.
_PURPOSES = {
    "/mnt/packages.txt": "unpack the scripts and package lists",
    "nss_user.c": "give any UID a name",
    "fetch-installers": "fetch the installers",
    "/tools.txt": "install the tools",
    "/conda.txt": "install conda packages",
    "/cuda.txt": "install NVIDIA's libraries",
    "/framework.txt": "install the framework",
    "clone commit": "fetch the source",
    "clone submodules": "fetch the submodules",
    "/source.txt": "install the build's requirements",
    "source_build.first_build": "build the framework",
    "link_cuda.py": "link the CUDA libraries",
    "stub-driver": "make the driver's stub",
    "hooks/install": "add the import hooks",
    "debug/install": "install gdb's tensor printers",
    "fast_compile/install": "set up fast recompiling",
    "/common.txt": "install common pip packages",
    "/pip.txt": "install pip packages",
}


def step_title(command: str, post_install: Sequence[str]) -> str:
    # BuildKit shows the user's command mangled, so it is looked up by the name that bash was given.
    if label := re.search(r"post_install\[(\d+)\](?=\W*$)", command):
        return f"{label[0]}: {textwrap.shorten(post_install[int(label[1])], 60, placeholder=' ...')}"
    for part, purpose in _PURPOSES.items():
        if part in command:
            return purpose
    if extension := re.search(r"extensions\.first_build (\S+)", command):
        return f"compile {extension[1]}"
    if index := re.search(r"/index-(\S+)\.txt", command):
        return f"install pip packages from {index[1]}"
    if apt := re.search(r"install-apt\s+(.*)", command):
        return f"apt install {' '.join(apt[1].split())}"
    return command


# As uv and rattler say it. The remedies are for a locked build, so `explain` could not give them.
_BAD_DOWNLOADS = {
    "error reading a body from connection": (
        "A download was interrupted. Build again: the finished steps are cached."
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
    first, known = diagnose_file(step.log)
    if first and not first.is_symptom:
        lines += describe_first(first, step.log.name)
    advice = [text for words, text in _BAD_DOWNLOADS.items() if words in printed.lower()]
    advice += describe(known, step.log.name)
    return BuildError(step.cause, *lines, *(advice or [NOTHING_KNOWN]), full_log, explanations=known)
