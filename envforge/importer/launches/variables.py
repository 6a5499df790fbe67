"""Which of a start's variables make sense in the container, and belong in a file that is committed."""

import re

from envforge.importer.launches.candidate import LaunchCandidate
from envforge.importer.launches.paths import HostPaths, is_hosts_cuda
from envforge.importer.launches.placeholders import readable, variable, variables_in
from envforge.importer.secrets import Secrets, has_password
from envforge.plan.image_variables import Trait, variables_with
from envforge.runtime.common.variables import VARIABLE_NAME

# These point to the host's CUDA, Python or working folder.
_OF_THE_HOST = re.compile(
    r"CUDA_(ROOT|TOOLKIT_ROOT_DIR)|CUDNN_(HOME|PATH|ROOT|\w*DIR|LIBRARY)|CONDA_\w+"
    r"|PYTHONHOME|VIRTUAL_ENV|FLAGS_(cudnn|cuda|nccl)_dir|PWD"
)
_SET_BY_A_LAUNCHER = re.compile(r"MASTER_(ADDR|PORT)|(LOCAL_|NODE_)?RANK|WORLD_SIZE")
_PROXY = re.compile(r"(?i)(https?|all|no|ftp)_proxy")


def hide_secrets(candidate: LaunchCandidate, secrets: Secrets) -> None:
    """Puts a variable in place of each secret that the start spells out."""
    for name, value in candidate.env.items():
        hidden = secrets.in_text(secrets.of_variable(name, value)) if _is_name(name) else ""
        is_whole = _is_name(name) and has_password(value) and not _PROXY.fullmatch(name)
        candidate.env[name] = secrets.keep(name, value) if is_whole else hidden
    candidate.args = secrets.in_arguments(candidate.args)
    candidate.launcher_args = secrets.in_arguments(candidate.launcher_args)
    candidate.before = list(map(secrets.in_command, candidate.before))
    candidate.name = secrets.in_message(candidate.name)


def needed_secrets(candidate: LaunchCandidate, secrets: Secrets) -> list[str]:
    """The variables that the user's shell must supply."""
    values = (value for name, value in candidate.env.items() if not _PROXY.fullmatch(name))
    texts = (*values, *candidate.launcher_args, *candidate.args)
    names = [name for text in texts for name in variables_in(text)]
    names += re.findall(rf"\$\{{?({VARIABLE_NAME})", " ".join(candidate.before))
    # A flag such as USE_AUTH_TOKEN=1 has its value in the entry.
    own = {name for name, value in candidate.env.items() if not variables_in(value)}
    return [name for name in dict.fromkeys(names) if secrets.is_variable(name) and name not in own]


def portable_variables(candidate: LaunchCandidate, paths: HostPaths) -> dict[str, str]:
    kept = {}
    for name, value in candidate.env.items():
        if why := _why_not(name, value, candidate):
            candidate.log.left_out(candidate.place, f"the variable {name}: {why}")
        else:
            is_list = name.endswith("PATH") and "://" not in value
            corrected = _path_list(name, value, candidate, paths) if is_list else paths.mapped(value)
            if corrected != variable(name) and (corrected or not is_list):
                kept[name] = corrected
    return kept


def _is_name(text: str) -> bool:
    return bool(re.fullmatch(VARIABLE_NAME, text))


def _why_not(name: str, value: str, candidate: LaunchCandidate) -> str | None:
    if not _is_name(name):
        return "that is not a valid variable name"
    if name in variables_with(Trait.FIXED) or _OF_THE_HOST.fullmatch(name):
        return "the image sets this variable itself"
    if _PROXY.fullmatch(name):
        return "a proxy is a machine setting"
    if candidate.launcher and _SET_BY_A_LAUNCHER.fullmatch(name):
        return "the launcher sets it"
    if "\n" in value:
        return "its value has several lines"
    for unknown in variables_in(value):
        if unknown in candidate.stand_ins and unknown.rstrip("_") == name and value == variable(unknown):
            return f"import cannot determine {candidate.stand_ins[unknown]} without running the script"
    if name in candidate.stand_ins and name in variables_in(value):
        return f"import cannot determine {candidate.stand_ins[name]} without running the script"
    return None


def _path_list(name: str, value: str, candidate: LaunchCandidate, paths: HostPaths) -> str:
    parts = []
    for part in re.split(r":(?<!\b[A-Z]:)", value):
        mapped = paths.mapped(part)
        is_environment = mapped.startswith(variable("CONDA_PREFIX"))
        if is_hosts_cuda(mapped) or is_environment or part.startswith(variable("CUDA_HOME")):
            why = "the image has its own Python and CUDA, and another copy would hide their libraries"
            candidate.log.left_out(candidate.place, f"{readable(part)} in {name}: {why}")
        elif part:
            parts.append(mapped)
    if name == "PATH" and variable(name) not in parts:
        parts.append(variable(name))  # or ninja and the compiler would not be found
    return ":".join(dict.fromkeys(parts))
