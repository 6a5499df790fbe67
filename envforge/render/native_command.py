"""What a native debugger runs for a launch, and how a shell is given its words."""

import re
from collections.abc import Callable

from envforge.common import layout
from envforge.formats.variables import Value, Variable
from envforge.plan.launch.model import Launch
from envforge.runtime.common.build_types import VARIABLE as BUILD_TYPE_VARIABLE

DEBUG_FLAGS = "-O0 -g"
# gdb's machine interface would take those few for options of its own.
_PLAIN = re.compile(r"(?!--(all|thread|thread-group|frame|language)$)[\w@%+=:,./-]+", re.ASCII)


def native_command(launch: Launch) -> tuple[Value, ...]:
    """The program, and its arguments."""
    if launch.kind == "compiled":
        return (launch.target, *launch.args)
    options: list[Value] = [(f"--rank={launch.rank}",)] if launch.rank else []
    options += [("--launcher=", *word) for word in launch.launcher]
    start: list[Value] = [(f"{layout.DEBUG}/start.py",), *options, ("--",)] if options else []
    return ((layout.PYTHON,), *start, *launch.python_target, *launch.args)


def launch_variables(launch: Launch, *, asan: bool = False) -> dict[str, Value]:
    """The entry's own, and the one that tells the image's import hooks how to build the workspace's code."""
    if asan:
        return {**launch.env, BUILD_TYPE_VARIABLE: ("asan",)}
    return {BUILD_TYPE_VARIABLE: ("debug" if launch.debug_build else "project",), **launch.env}


def before_variables(launch: Launch) -> dict[str, Value]:
    """What the `before` commands run with: for a native debugger, whatever they compile gets symbols."""
    variables: dict[str, Value] = {}
    if launch.debug_build:
        # ccache has to come after the shims, or it would not see their flags.
        variables |= {"PATH": (f"{layout.SHIMS}:", Variable("PATH"))}
        variables |= dict.fromkeys(("CMAKE_C_COMPILER_LAUNCHER", "CMAKE_CXX_COMPILER_LAUNCHER"), ())
    if launch.debugger != "python":
        variables |= {"CMAKE_GENERATOR": ("Ninja",)}
    if launch.debugger != "python" and launch.debug_build:
        variables |= {name: (Variable(name), f" {DEBUG_FLAGS}") for name in ("CFLAGS", "CXXFLAGS")}
        variables |= {"CMAKE_BUILD_TYPE": ("Debug",)}
    return variables | launch_variables(launch) | ({"SOURCE": launch.source} if launch.source else {})


def shell_word(value: Value, spell: Callable[[Variable], str]) -> str:
    """It starts with a double quote if it needs any, since cppdbg would otherwise add its own."""
    if len(value) == 1 and isinstance(value[0], str) and _PLAIN.fullmatch(value[0]):
        return value[0]
    word = ""
    for before, part in zip(("", *value), value, strict=False):
        if isinstance(part, Variable):
            word += spell(part)
        else:
            ends_a_name = isinstance(before, Variable) and re.match(r"\w", part)
            word += ('""' if ends_a_name else "") + re.sub(r'[\\"$`]', r"\\\g<0>", part)
    return f'"{word}"'
