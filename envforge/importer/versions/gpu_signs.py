"""What shows that a project runs on a GPU, where no file names a CUDA."""

import re
from collections.abc import Iterator
from pathlib import Path

from packaging.specifiers import SpecifierSet

from envforge.common.files import display_path
from envforge.errors import Place
from envforge.importer.launches.candidate import LaunchCandidate
from envforge.importer.launches.placeholders import readable
from envforge.importer.source_code import files_near_the_top
from envforge.importer.versions.hints import VersionHint

_GPU_OPTION = re.compile(
    r"--(gpus?|gpu[_-]?ids?|(num|n)[_-]?gpus?)(?:[= ](\S+))?(?= |$)|--devices?[= ](cuda|gpu)\S*"
)
_SLURM_REQUEST = re.compile(
    r"(?m)^(?:#SBATCH|[^#\n]*\bsrun)\b.*?(--gres[= ]gpu\S*|--gpus[\w-]*[= ]\S+|-G *\d+)"
)


def _sign(source: str, place: Place) -> VersionHint:
    return VersionHint("cuda", SpecifierSet(), readable(source), place, is_weak=True)


def signs_in_start(start: LaunchCandidate) -> Iterator[VersionHint]:
    devices = start.env.get("CUDA_VISIBLE_DEVICES", "")
    if devices and not devices.startswith("-"):
        yield _sign(f"CUDA_VISIBLE_DEVICES={devices}", start.place)
    elif "CUDA_VISIBLE_DEVICES" in start.env:
        return  # it hides the GPUs
    if start.debugger == "cuda-gdb":
        yield _sign("cuda-gdb", start.place)
    option = _GPU_OPTION.search(" ".join([*start.device_options, *start.launcher_args, *start.args]))
    if option and option[3] != "-1" and not (option[2] and option[3] == "0"):
        yield _sign(option[0], start.place)


def signs_in_script(text: str, name: str) -> Iterator[VersionHint]:
    if request := _SLURM_REQUEST.search(text):
        yield _sign(request[1], Place(name, text.count("\n", 0, request.start()) + 1))


def signs_in_code(workspace: Path) -> Iterator[VersionHint]:
    if kernel := next(files_near_the_top(workspace, ".cu"), None):
        yield _sign(kernel.name, Place(display_path(kernel)))
