"""Reads a command line that starts Python, a launcher or a debugger."""

import re
from collections.abc import Callable

from envforge.common.text import join_words
from envforge.errors import InputError
from envforge.importer.launches.candidate import LaunchCandidate, Unusable
from envforge.importer.launches.placeholders import readable

OLD_TORCH_LAUNCHER = "torch.distributed.launch"
_MAX_WORDS = 5000
_PYTHON = re.compile(r"(?i)i?python[\d.]*(\.exe)?")
# Console scripts, and the module that each stands for.
_MODULES = {
    "torchrun": "torch.distributed.run",
    "fleetrun": "paddle.distributed.launch",
    "deepspeed": "deepspeed.launcher.runner",
    "accelerate": "accelerate.commands.launch",
    "pytest": "pytest",
}
_NATIVE_DEBUGGERS = ("gdb", "cuda-gdb")
_SWITCHES = ("standalone", "use_env", "no_python", "run_path", "module", "m")
_DEVICE_LISTS = ("gpus", "devices", "selected_gpus")
_AS_VARIABLE = {"O": "PYTHONOPTIMIZE", "B": "PYTHONDONTWRITEBYTECODE"}


def command_name(word: str) -> str:
    return re.split(r"[/\\]", word)[-1]


def is_python(word: str) -> bool:
    return bool(_PYTHON.fullmatch(command_name(word)))


def is_starter(word: str) -> bool:
    return is_python(word) or command_name(word) in (*_MODULES, *_NATIVE_DEBUGGERS)


def read_command_line(words: list[str], candidate: LaunchCandidate) -> None:
    """The first word is a starter, or a program."""
    first, *rest = words
    name = command_name(first)
    if len(words) > _MAX_WORDS:
        cause = f"this command has more than {_MAX_WORDS:,} arguments"
        raise InputError(cause, "Import a shorter command.", place=candidate.place)
    if name in _NATIVE_DEBUGGERS:
        if "--args" not in rest[:-1]:
            raise Unusable(f"{name} is given no program with `--args`")
        candidate.debugger = name
        read_command_line(rest[rest.index("--args") + 1 :], candidate)
    elif is_python(first):
        if "/" in first or "\\" in first:
            candidate.log.took(candidate.place, f"the container's Python in place of {readable(first)}")
        _read_python(rest, candidate)
    elif name == "accelerate" and rest[:1] != ["launch"]:
        raise Unusable("it starts no program")
    elif name in _MODULES:
        _read_module(_MODULES[name], rest[name == "accelerate" :], candidate)
    elif launcher := re.search(r"\b((?:torch|paddle)/distributed/(?:launch|run))(?:/__main__)?\.py$", first):
        _read_module(launcher[1].replace("/", "."), rest, candidate)
    else:
        candidate.program, candidate.args = first, rest


def _read_python(words: list[str], candidate: LaunchCandidate) -> None:
    while words and words[0].startswith("-"):
        option, *words = words
        match = re.fullmatch(r"-([a-zA-Z]*?)(?:([mcWX])(.*))?", option)
        if not match or option == "-" or match[2] == "c":
            raise Unusable("it runs no file or module")
        value = match[3]
        if match[2] and not value and words:
            value, *words = words
        for letter in match[1]:
            if letter in _AS_VARIABLE:
                candidate.env[_AS_VARIABLE[letter]] = "1"
            elif letter != "u":  # output to a terminal is not held back anyway
                candidate.log.left_out(candidate.place, f"Python's option -{letter}")
        if match[2] == "m":
            _read_module(value, words, candidate)
            return
        if match[2] == "W":
            candidate.env["PYTHONWARNINGS"] = value
        elif match[2]:
            candidate.log.left_out(candidate.place, f"Python's option -X {readable(value)}")
    if not words:
        raise Unusable("it runs no file or module")
    read_command_line(words, candidate)


def _read_module(module: str, words: list[str], candidate: LaunchCandidate) -> None:
    if module in ("pip", "venv", "ensurepip"):
        raise Unusable("it installs packages; list them under `packages`")
    if module in ("debugpy", "pdb", "ipdb"):
        _read_python(words[_position_of_target(words) :], candidate)
    elif reader := _LAUNCHERS.get(module):
        reader(module, words, candidate)
    else:
        candidate.module, candidate.args = module, words


def _position_of_target(words: list[str]) -> int:
    for index, word in enumerate(words):
        if word in ("-m", "--module") or (word.endswith(".py") and not word.startswith("-")):
            return index
    raise Unusable("it names no Python script")


def _split_options(words: list[str], candidate: LaunchCandidate) -> dict[str, str]:
    """Returns the launcher's own options, and gives the rest to the start."""
    options = {}
    while words and words[0].startswith("-"):
        option, *words = words
        typed, has_value, value = option.partition("=")
        name = typed.lstrip("-").replace("-", "_")
        if not has_value and name not in _SWITCHES and words:
            value, *words = words
        options[name] = value
    if not words or "no_python" in options:
        raise Unusable("its launcher is given no Python script")
    target, *candidate.args = words
    is_module = options.keys() & {"m", "module"}
    candidate.program, candidate.module = (None, target) if is_module else (target, None)
    return {name: value for name, value in options.items() if name not in ("m", "module")}


def _take_nproc(options: dict[str, str], candidate: LaunchCandidate) -> None:
    name = next((name for name in options if name.startswith("nproc")), None)  # argparse takes a prefix
    count = options.pop(name) if name else "1"
    if re.fullmatch(r"[1-9]\d{0,2}", count, re.ASCII):
        candidate.nproc = int(count)
    else:
        candidate.log.guessed(
            candidate.place, f"one worker in place of `{readable(count)}`; set `nproc` for more workers"
        )
    if options:
        dropped = join_words(f"--{name}" for name in options)
        why = "a launch entry runs on one machine, and uses a free port"
        candidate.log.left_out(candidate.place, f"the launcher's {dropped}: {why}")


def _read_torch(module: str, words: list[str], candidate: LaunchCandidate) -> None:
    options = _split_options(words, candidate)
    options.pop("standalone", None)
    # With --use_env, the old launcher starts its workers as torchrun does.
    is_old = options.pop("use_env", None) is None and module == OLD_TORCH_LAUNCHER
    candidate.launcher = module if is_old else "torchrun"
    _take_nproc(options, candidate)


def _read_paddle(_: str, words: list[str], candidate: LaunchCandidate) -> None:
    options = _split_options(words, candidate)
    for name in options.keys() & set(_DEVICE_LISTS):
        devices = options.pop(name)
        is_list = re.fullmatch(r"\d+(, ?\d+)*", devices)
        options.setdefault("nproc_per_node", str(devices.count(",") + 1) if is_list else devices)
        candidate.device_options += ["--gpus", devices]
        if is_list:
            candidate.log.took(
                candidate.place, f"`nproc: {options['nproc_per_node']}` for --{name} {devices}"
            )
    candidate.launcher = "paddle"
    _take_nproc(options, candidate)


def _read_other(module: str, words: list[str], candidate: LaunchCandidate) -> None:
    position = _position_of_target(words)
    if words[position].startswith("-"):
        raise Unusable("this launcher must be given a script, not a module")
    candidate.launcher, candidate.launcher_args = module, words[:position]
    candidate.program, *candidate.args = words[position:]


_LAUNCHERS: dict[str, Callable[[str, list[str], LaunchCandidate], None]] = {
    "torch.distributed.run": _read_torch,
    OLD_TORCH_LAUNCHER: _read_torch,
    "paddle.distributed.launch": _read_paddle,
    "paddle.distributed.fleet.launch": _read_paddle,
    "deepspeed.launcher.runner": _read_other,
    "accelerate.commands.launch": _read_other,
}
