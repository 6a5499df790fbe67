"""Which of a start's variables make sense in the container, and belong in a file that is committed."""

import re

from envforge.common.words import redacted
from envforge.importing.launches.paths import HostPaths, is_hosts_cuda
from envforge.importing.launches.start import Start
from envforge.importing.launches.text import is_known, readable, variable, variables_in
from envforge.spec.values import VARIABLE_NAME

_SECRET = re.compile(r"(?i)(.*_)?(TOKEN|SECRET|PASSWORD|PASSWD|(API|ACCESS|SECRET|WANDB)_?KEY(_ID)?)")
_SECRET_OPTION = re.compile(r"(?i)--([\w-]*((hf|hub|auth|access|api)[-_]token|api[-_]?key|password|secret))")
_SET_BY_THE_IMAGE = re.compile(
    r"CUDA_(HOME|PATH|ROOT|TOOLKIT_ROOT_DIR)|CUDACXX|CUDAHOSTCXX|CUDNN_(HOME|PATH|ROOT|\w*DIR|LIBRARY)|CONDA_\w+"
    r"|PYTHONHOME|VIRTUAL_ENV|FLAGS_(cudnn|cuda|nccl)_dir|CC|CXX|HOME|PWD|WORKSPACE|BUILD_DIR"
)
_SET_BY_A_LAUNCHER = re.compile(r"MASTER_(ADDR|PORT)|(LOCAL_|NODE_)?RANK|WORLD_SIZE")
_PROXY = re.compile(r"(?i)(https?|all|no|ftp)_proxy")


def portable_variables(start: Start, paths: HostPaths) -> tuple[dict[str, str], list[str]]:
    """The entry's variables, and the names of the secrets that the host must pass instead."""
    kept, secrets = {}, []
    for name, value in start.env.items():
        if _SECRET.fullmatch(name) or (redacted(value) != value and not _PROXY.fullmatch(name)):
            secrets.append(name)
        elif why := _why_not(name, value, start):
            start.remarks.left_out(start.place, f"the variable {name}: {why}")
        else:
            is_list = name.endswith("PATH") and "://" not in value
            mended = _path_list(name, value, start, paths) if is_list else paths.mapped(value)
            if mended != variable(name) and (mended or not is_list):
                kept[name] = mended
    return kept, secrets


def without_secrets(args: list[str]) -> tuple[list[str], list[str]]:
    """The arguments with a variable in place of each secret, and the names of those variables."""
    result: list[str] = []
    secrets: list[str] = []
    for before, word in zip(["", *args], args, strict=False):
        option, equals, value = word.partition("=") if word.startswith("--") else (before, "", word)
        secret = _SECRET_OPTION.fullmatch(option)
        if value and (secret or redacted(value) != value):
            name = re.sub(r"\W", "_", secret[1]).upper() if secret else f"SECRET_URL_{len(result) + 1}"
            secrets += [name] if is_known(value) or not secret else variables_in(value)
            if is_known(value) or not secret:
                word = f"{option}={variable(name)}" if equals else variable(name)
        result.append(word)
    return result, secrets


def _why_not(name: str, value: str, start: Start) -> str | None:
    if not re.fullmatch(VARIABLE_NAME, name):
        return "that is no name for a variable"
    if _SET_BY_THE_IMAGE.fullmatch(name):
        return "the image has its own"
    if _PROXY.fullmatch(name):
        return "a proxy is a machine setting"
    if start.launcher and _SET_BY_A_LAUNCHER.fullmatch(name):
        return "the launcher sets it"
    if "\n" in value:
        return "its value has several lines"
    if name in start.stand_ins and name in variables_in(value):
        return f"only running the script would tell {start.stand_ins[name]}"
    return None


def _path_list(name: str, value: str, start: Start, paths: HostPaths) -> str:
    parts = []
    for part in re.split(r":(?<!\b[A-Z]:)", value):
        mapped = paths.mapped(part)
        is_environment = mapped.startswith(variable("CONDA_PREFIX"))
        if is_hosts_cuda(mapped) or is_environment or part.startswith(variable("CUDA_HOME")):
            why = "the image has its own Python and CUDA, whose libraries another copy would shadow"
            start.remarks.left_out(start.place, f"{readable(part)} in {name}: {why}")
        elif part:
            parts.append(mapped)
    if name == "PATH" and variable(name) not in parts:
        parts.append(variable(name))  # or ninja and the compiler would not be found
    return ":".join(dict.fromkeys(parts))
