"""Turns a start into a launch entry, in the container's terms."""

import posixpath
import re
from typing import Any

from packaging.version import Version

from envforge.common import layout
from envforge.common.text import join_words
from envforge.importer.launches.candidate import LaunchCandidate, Unusable
from envforge.importer.launches.command_line import OLD_TORCH_LAUNCHER
from envforge.importer.launches.paths import HostPaths, absolute, in_workspace, needs_a_mount
from envforge.importer.launches.placeholders import (
    ALWAYS_SET,
    is_known,
    readable,
    spec_text,
    variable,
    variables_in,
)
from envforge.importer.launches.variables import needed_secrets, portable_variables
from envforge.importer.secrets import Secrets
from envforge.plan.launch.cmake_tasks import SOURCE_SUFFIXES
from envforge.plan.launch.model import launcher_arguments
from envforge.plan.model import Plan
from envforge.spec.launch import LAUNCHERS


def entry_of(candidate: LaunchCandidate, plan: Plan, known: Secrets) -> tuple[dict[str, Any], list[str]]:
    """The entry, and the variables that `container.env` must pass for it."""
    entry: dict[str, Any] = {"name": candidate.name}
    if candidate.debugger != "python":
        entry["debugger"] = candidate.debugger
    if candidate.attach:
        return {**entry, "attach": "true"}, []
    paths = HostPaths(plan.project.workspace)
    cwd, program = _locate(candidate, paths)
    variables, secrets = portable_variables(candidate, paths), needed_secrets(candidate, known)
    args = [_argument(word, paths) for word in candidate.args]
    env: dict[str, str] = {}

    def written(text: str) -> str:
        text = re.sub(rf"(?<![^:=,]){layout.WORKSPACE}(?![^/:,])", variable("WORKSPACE"), text)
        return spec_text(text, env)

    for name, value in variables.items():
        env[name] = written(value)
    if program:
        entry["program"] = spec_text(in_workspace(program) or program, env)
    else:
        entry["module"] = readable(candidate.module or "")
    entry |= _launcher(candidate, plan, [written(_argument(word, paths)) for word in candidate.launcher_args])
    entry["args"] = list(map(written, args))
    entry["cwd"] = None if cwd == layout.WORKSPACE else spec_text(in_workspace(cwd) or cwd, env)
    entry |= {"env": env, "before": candidate.before}
    _remark_on_unknown_values(candidate, args, variables, secrets, plan)
    _remark_on_outside_paths(candidate, args, variables)
    if secrets:
        why = "a spec is committed, so `container.env` passes these values from your shell"
        candidate.log.left_out(candidate.place, f"the values of {join_words(dict.fromkeys(secrets))}: {why}")
    return {key: value for key, value in entry.items() if value}, secrets


def _locate(candidate: LaunchCandidate, paths: HostPaths) -> tuple[str, str | None]:
    """The working folder and the program."""
    program = candidate.program and absolute(candidate.program, candidate.cwd)
    for path in filter(None, (program, candidate.cwd)):
        paths.find_former_root(path)
    if paths.former_root:
        candidate.log.guessed(candidate.place, f"that {readable(paths.former_root)} is the workspace")
    cwd = paths.mapped(candidate.cwd)
    if in_workspace(cwd) is None or not is_known(cwd):
        moved = absolute(paths.mapped(candidate.program or ""), layout.WORKSPACE)
        if is_known(cwd) and candidate.program and in_workspace(moved) and not paths.exists(moved):
            advice = "add that folder to `container.mounts`, and write the entry by hand"
            raise Unusable(f"its program is in {readable(cwd)}, which is outside the workspace; {advice}")
        candidate.log.guessed(
            candidate.place, f"the workspace as the working folder, in place of {readable(cwd)}"
        )
        cwd = layout.WORKSPACE
    if not candidate.program:
        return cwd, None
    program = absolute(paths.mapped(candidate.program), cwd)
    if not ALWAYS_SET.issuperset(variables_in(program)):
        raise Unusable(
            f"import cannot tell which program {readable(candidate.program)} is without running the script"
        )
    if posixpath.basename(program) == "setup.py":
        raise Unusable("it builds the project; import that setup.py itself")
    is_compiled = candidate.debugger != "python" and not program.endswith((".py", *SOURCE_SUFFIXES))
    if is_compiled and not candidate.before:
        if paths.exists(f"{layout.WORKSPACE}/CMakeLists.txt"):
            candidate.log.guessed(candidate.place, "a debug build from CMakeLists.txt before each start")
        else:
            candidate.log.guessed(
                candidate.place,
                "that the program is already built; to build it first, add a command under `before`",
            )
    elif not is_compiled and in_workspace(program) and not paths.exists(program):
        candidate.log.guessed(
            candidate.place, f"{readable(in_workspace(program) or '')}, which does not exist"
        )
    elif needs_a_mount(program):
        candidate.log.guessed(candidate.place, f"{readable(program)}, which is outside the workspace")
    return cwd, program


def _argument(word: str, paths: HostPaths) -> str:
    key = re.match(r"[\w.-]+=", word)
    position = key.end() if key else 0
    return word[:position] + paths.mapped(word[position:])


def _launcher(candidate: LaunchCandidate, plan: Plan, args: list[str]) -> dict[str, Any]:
    if candidate.launcher in LAUNCHERS:
        return {
            "launcher": candidate.launcher,
            "nproc": str(candidate.nproc) if candidate.nproc > 1 else None,
        }
    if candidate.launcher == OLD_TORCH_LAUNCHER:
        if not plan.framework or plan.framework.name != "torch":
            raise Unusable(f"this image has no {OLD_TORCH_LAUNCHER}")
        args = [str(word) for (word,) in launcher_arguments(plan.framework, candidate.nproc)[1:]]
        is_new = Version(plan.framework.version).major >= 2
        passes = "`--local-rank`, not `--local_rank` as before torch 2.0" if is_new else "`--local_rank`"
        candidate.log.guessed(
            candidate.place,
            f"that the script needs {OLD_TORCH_LAUNCHER}, which passes it {passes}. "
            "If the script reads LOCAL_RANK instead, write `launcher: torchrun`",
        )
    launcher: dict[str, object] = {"module": candidate.launcher}
    if args:
        launcher["args"] = args
    return {"launcher": candidate.launcher and launcher}


def _remark_on_unknown_values(
    candidate: LaunchCandidate, args: list[str], variables: dict[str, str], secrets: list[str], plan: Plan
) -> None:
    spec = plan.project.spec
    supplied = {*secrets, *spec.env, *(text.partition("=")[0] for text in spec.container.env)}
    in_args = [name for text in args + candidate.launcher_args for name in variables_in(text)]
    in_values = [name for own, text in variables.items() for name in variables_in(text) if name != own]
    for name in dict.fromkeys(in_args + in_values):
        what = candidate.stand_ins.get(name, "a variable of your shell")
        if name in variables:
            why = "the entry's `env` sets that name too, so check the value"
            candidate.log.guessed(candidate.place, f"${name} for {what}; {why}")
        elif name not in supplied and name not in ALWAYS_SET:
            candidate.log.guessed(
                candidate.place,
                f"${name} for {what}; give it a value under the entry's `env`",
                needs_action=True,
            )
    for name, text in variables.items():
        if name in variables_in(text) and name not in supplied and not name.endswith("PATH"):
            candidate.log.guessed(
                candidate.place,
                f"that the container sets ${name}, because the new value of {name} extends the old value",
            )


def _remark_on_outside_paths(candidate: LaunchCandidate, args: list[str], variables: dict[str, str]) -> None:
    # A colon parts the members of a path list, but not those of a URL or a Windows path.
    texts = (re.sub(r"\b[\w+]{1,20}://[^,\s]*", "", text) for text in (*args, *variables.values()))
    parts = (part for text in texts for part in re.split(r"[=,]|:(?<!\b[A-Za-z]:)", text))
    if outside := [readable(path) for path in dict.fromkeys(parts) if needs_a_mount(path)]:
        remedy = "the container sees such paths only through `container.mounts`"
        candidate.log.guessed(
            candidate.place, f"{join_words(outside)} unchanged; {remedy}", needs_action=True
        )
