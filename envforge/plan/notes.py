"""Notes on what a spec may ask for, but what is known to go wrong."""

import re
from collections.abc import Iterator, Mapping

from envforge.common import layout
from envforge.errors import Place
from envforge.frameworks.data import framework_facts
from envforge.frameworks.model import FrameworkPlan
from envforge.plan.compat_data import toolchain
from envforge.plan.conda_requests import terms_notes
from envforge.spec.project import Project

_FOR_ONE_PROGRAM = "set the variable only for the program that needs it, under its launch entry's `env`"
# A variable, a part of its value, and the harm that it does to every program in the container.
_HARMFUL = (
    (
        "PYTHONHOME",
        r".+",
        f"PYTHONHOME breaks gdb and conda, which have their own Python; {_FOR_ONE_PROGRAM}",
    ),
    (
        "LD_LIBRARY_PATH",
        rf"({layout.ENV_PREFIX}|\$CONDA_PREFIX)/lib/?",
        "conda's lib folder on LD_LIBRARY_PATH makes bash, apt and gdb load conda's libraries, "
        f"and is not needed to find libstdc++; {_FOR_ONE_PROGRAM}",
    ),
    (
        "LD_LIBRARY_PATH",
        rf"{layout.BASE_CUDA}[\d.-]*/(lib64|targets/[\w-]+/lib)/?",
        "a toolkit's folder on LD_LIBRARY_PATH can hide the framework's CUDA libraries; "
        "remove the folder, because `cuda` already adds the right folders",
    ),
)


def spec_notes(project: Project, framework: FrameworkPlan | None) -> tuple[str, ...]:
    return (
        *_env_notes(project),
        *_path_notes(project),
        *_apt_notes(project),
        *_channel_notes(project),
        *_base_notes(project, framework),
    )


def _env_notes(project: Project) -> Iterator[str]:
    for name, value in project.spec.env.items():
        if match := re.search(r"\$\{(\w+)\}", value.replace("$$", "")):
            yield (
                f"{project.place('env', name)}: `{match[0]}` is not expanded; write ${match[1]} to expand it"
            )
        yield from _harm(name, value, project.place("env", name))
    for index, assignment in enumerate(project.spec.container.env):
        name, _, value = assignment.partition("=")
        yield from _harm(name, value, project.place("container", "env", index))


def _harm(name: str, value: str, place: Place) -> Iterator[str]:
    for variable, part, harm in _HARMFUL:
        if name == variable and any(re.fullmatch(part, text) for text in value.split(":")):
            yield f"{place}: {harm}"


def _path_notes(project: Project) -> Iterator[str]:
    spec, harm = project.spec, "this replaces the image's PATH, so python or ninja will not be found"
    expanding = [
        (spec.env, ("env",)),
        *((entry.env, ("launch", index, "env")) for index, entry in enumerate(spec.launch)),
        *((entry.env, ("extensions", index, "env")) for index, entry in enumerate(spec.extensions)),
    ]
    for env, keys in expanding:
        if "PATH" in env and not _keeps_the_path({**spec.env, **env}):
            yield f"{project.place(*keys, 'PATH')}: {harm}; end the value with :$PATH"
    for index, assignment in enumerate(spec.container.env):
        name, _, value = assignment.partition("=")
        if name == "PATH" and not _has_our_folders(value):
            yield (
                f"{project.place('container', 'env', index)}: {harm}; variables are not expanded in "
                "`container.env`, so set PATH under `env`, and end the value with :$PATH"
            )


def _keeps_the_path(env: Mapping[str, str]) -> bool:
    """Through $PATH, another variable that holds it, or by spelling it out."""
    uses = {name: set(re.findall(r"\$(\$|\w+)", value)) for name, value in env.items()}
    holders = {"PATH", *(name for name, used in uses.items() if "PATH" in used)}
    spelled = env["PATH"].replace("$CONDA_PREFIX", layout.ENV_PREFIX)
    return bool(uses["PATH"] & holders) or _has_our_folders(spelled)


def _has_our_folders(path: str) -> bool:
    return {f"{layout.ENV_PREFIX}/bin", layout.TOOLS_BIN} <= {part.rstrip("/") for part in path.split(":")}


def _apt_notes(project: Project) -> Iterator[str]:
    for index, package in enumerate(project.spec.packages.apt):
        if package.partition("=")[0].endswith("-dev") and project.spec.compiler != "system":
            yield (
                f"{project.place('packages', 'apt', index)}: conda's compiler does not see apt's headers; "
                f"to build against {package}, use conda's package or `compiler: system`"
            )


def _channel_notes(project: Project) -> Iterator[str]:
    for index, channel in enumerate(project.spec.packages.channels):
        yield from terms_notes(channel, project.place("packages", "channels", index))


def _base_notes(project: Project, framework: FrameworkPlan | None) -> Iterator[str]:
    base, facts, place = project.spec.base, toolchain(), project.place("base")
    if base is None or any(re.search(pattern, base) for pattern in facts.glibc):
        return
    if re.search(facts.moving_bases, base):
        yield (
            f"{place}: the tag {base} moves from one release to the next, and glibc 2.41 refuses to load "
            f"some older libraries; name a fixed release, such as {facts.default_base}"
        )
    for rule in framework_facts(framework.name).broken if framework else ():
        if framework and rule.covers(framework.version):
            yield (
                f"{place}: {framework} imports only if {base} is as old as Ubuntu 20.04 or Debian 11, "
                f"because {rule.why}; {framework.name} {rule.instead} does not have this problem"
            )
