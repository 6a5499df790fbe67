"""The script that runs an exported image with Apptainer."""

import re

from envforge.common import layout
from envforge.common.hashing import digest
from envforge.render import templates
from envforge.runtime.common.copy_rule import EXPORT_MARK
from envforge.spec.project import Project

CHECKS_FILE = "/opt/envforge/checks.json"
HOME_PROGRAM = f"{layout.RUNTIME}/session/home.py"
_SIGNATURE = re.compile(rf"(?<={re.escape(EXPORT_MARK)}) \(([0-9a-f]+)\)")
# Patterns for the host's variables that reach the container, in groups that make a line each.
_PASSED = (
    "SLURM* PMI_* PMIX_* OMPI_* NCCL_* GLOO_* UCX_* FI_*",
    "MASTER_ADDR MASTER_PORT RANK *_RANK WORLD_SIZE *_WORLD_SIZE ROLE_NAME",
    "PET_* TORCHELASTIC_* TORCH_NCCL_* TORCH_DISTRIBUTED_* PYTORCH_* PADDLE_* FLAGS_* POD_IP",
    "CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER CUDA_LAUNCH_BLOCKING OMP_NUM_THREADS MKL_NUM_THREADS",
    "http_proxy https_proxy no_proxy HTTP_PROXY HTTPS_PROXY NO_PROXY",
    "TERM ENVFORGE_FAST_COMPILE ENVFORGE_AUTO_REBUILD",
)
# A cluster's modules set these to the host's own files.
_BLOCKED = ("NCCL_HOME", "NCCL_ROOT*", "NCCL_*DIR", "PADDLE_EXTENSION_DIR", "APPTAINERENV_*")


def launcher_script(project: Project, image: str) -> str:
    container = project.spec.container
    assignments = [assignment.partition("=") for assignment in container.env]
    passed = [group.replace(" ", " | ") for group in _PASSED]
    passed += [name for name, sign, _ in assignments if not sign]
    variables = {} if "LANG" in project.spec.env else {"LANG": "C.UTF-8"}  # Apptainer would set it to C
    text = templates.fill(
        "launcher.sh",
        mark=EXPORT_MARK,
        image=image,
        name=project.compose_name(project.name),
        passed=passed,
        blocked=_BLOCKED,
        variables=variables | {name: value for name, sign, value in assignments if sign},
        wants_gpu=project.gpus_of(container) != "none",
        mounts=container.mounts,
        home_program=HOME_PROGRAM,
        checks_file=CHECKS_FILE,
    )
    return text.replace(EXPORT_MARK, f"{EXPORT_MARK} ({digest(text)})", 1)


def is_untouched(script: str) -> bool:
    """Whether the script is as `export` wrote it."""
    signature = _SIGNATURE.search(script)
    return signature is not None and signature[1] == digest(_SIGNATURE.sub("", script, count=1))
