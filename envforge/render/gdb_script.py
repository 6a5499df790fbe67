"""The bash script that `envforge debug` runs in the container."""

import shlex
from collections.abc import Sequence

from envforge.common import layout
from envforge.formats.variables import Value
from envforge.plan.launch.model import Launch
from envforge.render.native_command import before_variables, launch_variables, native_command, shell_word

# cuda-gdb has no Python, and an image from an earlier release lacks the module.
_ADDITIONS = f"""if [ -e {layout.RUNTIME}/debug/libraries.py ]; then
    break=envforge-break
    additions=(-iex 'python from runtime.debug import terminal; terminal.register()')
    quick=(-iex 'python terminal.read_symbols_lazily()')
    crash=(-ex 'python terminal.show_crash()')
fi"""
# gdb runs only a binary, so a script such as pytest is given to its interpreter.
_INTERPRETER = r"""program=$(type -P -- "$1") || { echo "The container has no program $1." >&2; exit 127; }
shift
interpreter=()
if [ "$(head -c 2 "$program" | tr -d '\0')" = '#!' ]; then
    read -ra interpreter < <(head -n 1 "$program" | cut -c 3-)
fi
[[ ${interpreter-} != */env ]] || interpreter=("${interpreter[@]:1}")
set -- "${interpreter[@]}" "$program" "$@" """


def gdb_script(launch: Launch, breakpoints: Sequence[str], *, asan: bool, core: str | None) -> str:
    """With a breakpoint it runs to there. Without one, it leaves the user to set breakpoints first."""
    lines = ["break=break"]
    if launch.debugger != "cuda-gdb":
        lines.append(_ADDITIONS)
    if asan and launch.kind == "compiled":
        lines.append('export BUILD_DIR="$BUILD_DIR/asan"')  # or CMake would keep the objects of a debug build
    if launch.before and not core:
        variables = before_variables(launch) | launch_variables(launch, asan=asan)
        assignments = " ".join(_word((f"{name}=", *value)) for name, value in variables.items())
        commands = _word(("\n".join(launch.before),))
        lines.append(f'(cd "$WORKSPACE"; env {assignments} bash -e -o pipefail -c {commands})')
    lines += [
        f"cd {_word(launch.cwd)}",
        f"set -- {' '.join(map(_word, native_command(launch)))}",
        _INTERPRETER,
    ]
    lines.append("[ -t 0 ] || additions+=(-iex 'set confirm off')")
    gdb = f'exec {debugger_of(launch)} -q "${{additions[@]}}"'
    if core:
        return "\n".join([*lines, f'{gdb} "${{crash[@]}}" --core={shlex.quote(core)} "$1"'])

    steps: list[Value] = [("set breakpoint pending on",)]
    for name, value in launch_variables(launch, asan=asan).items():
        steps.append((f"set environment {name}=", *value))
    if asan:
        steps.append((f"set exec-wrapper {layout.WITH_ASAN}",))
        if "ASAN_OPTIONS" not in launch.env:
            steps.append(("set environment ASAN_OPTIONS=abort_on_error=1",))
    options = [f"-ex {_word(step)}" for step in steps]
    places = [*_native_breakpoints(launch), *breakpoints]
    options += [f'-ex "$break "{shlex.quote(place)}' for place in places]
    options.append("-ex run" if places else r"-ex 'echo Set your breakpoints, then type `run`.\n'")
    return "\n".join([*lines, f'{gdb} "${{quick[@]}}" {" ".join(options)} --args "$@"'])


def debugger_of(launch: Launch) -> str:
    return layout.CUDA_GDB if launch.debugger == "cuda-gdb" else layout.GDB


def _native_breakpoints(launch: Launch) -> list[str]:
    places = [place for place in launch.break_at if not place.is_python]
    return [f"'{str(place.file[-1]).rpartition('/')[2]}':{place.line}" for place in places]


def _word(value: Value) -> str:
    return shell_word(value, lambda variable: f"${variable.name}")
