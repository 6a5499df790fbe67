"""Entries for the current file. Every spec gets them, and the `debug:` checks replay them."""

from dataclasses import replace

from envforge.frameworks.model import FrameworkPlan
from envforge.plan.launch.cmake_tasks import from_one_file
from envforge.plan.launch.model import CURRENT_FILE, Launch, launcher_arguments
from envforge.plan.model import CudaPlan

PYTHON = "envforge: Python on the current file"
GDB_ON_PYTHON = "envforge: gdb on the current Python file"
MIXED = "envforge: Python and gdb on the current file"
PYTHON_WORKER = "envforge: Python on the current file, as a worker"
GDB_WORKER = "envforge: gdb on the current Python file, as a worker"
GDB_ON_CPP = "envforge: gdb on the current C++ file"
ATTACH_MIXED = "envforge: attach Python and gdb to a process"
ATTACH_PYTHON = "envforge: attach Python to a process"
ATTACH_GDB = "envforge: attach gdb to a process"
CUDA_GDB = "envforge: cuda-gdb on the current Python file"


def default_launches(framework: FrameworkPlan | None, cuda: CudaPlan | None) -> tuple[Launch, ...]:
    def script(name: str, debugger: str) -> Launch:
        return Launch(name, debugger, "script", (CURRENT_FILE,))

    launches = [script(MIXED, "mixed"), script(GDB_ON_PYTHON, "gdb"), script(PYTHON, "python")]
    if framework:
        for worker in (script(PYTHON_WORKER, "python"), script(GDB_WORKER, "gdb")):
            launches.append(replace(worker, launcher=launcher_arguments(framework, 1)))
    launches.append(from_one_file(Launch(GDB_ON_CPP, "gdb", "compiled", (CURRENT_FILE,))))
    if cuda and cuda.has_nvcc:
        launches.append(script(CUDA_GDB, "cuda-gdb"))
    attaching = {ATTACH_MIXED: "mixed", ATTACH_PYTHON: "python", ATTACH_GDB: "gdb"}
    return (*launches, *(Launch(name, debugger, "attach") for name, debugger in attaching.items()))
