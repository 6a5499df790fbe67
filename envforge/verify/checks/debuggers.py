"""The checks that stop a debugger in our samples, or in the framework's source."""

from functools import partial

from envforge.common import layout
from envforge.plan.launch import defaults
from envforge.verify.checks.definition import CheckList, Expected, Target
from envforge.verify.replays import (
    SPARE_SECONDS,
    Replay,
    Samples,
    cpp_sample,
    exported_entries,
    linked_to,
    replay_input,
)

CHECKS = CheckList()
_SECONDS = 900
_add_replay = partial(
    CHECKS.add,
    probe="replay",
    seconds=_SECONDS + SPARE_SECONDS,
    python=layout.TOOLS_PYTHON,
    needs_ptrace=True,
)


def _of_default_entries(target: Target, *replays: Replay) -> Expected:
    return replay_input(exported_entries(target.plan, of_defaults=True), list(replays), _SECONDS)


@_add_replay("debug:python", loads_op=True, needs_ptrace=False)
def _python(target: Target) -> Expected:
    samples = Samples(target.plan)
    stop = samples.in_python | {"steps_into": target.framework or ""}
    return _of_default_entries(target, samples.launch(defaults.PYTHON, stop))


@_add_replay("debug:gdb-python", loads_op=True)
def _gdb_python(target: Target) -> Expected:
    samples = Samples(target.plan)
    return _of_default_entries(target, samples.launch(defaults.GDB_ON_PYTHON, samples.in_cpp))


@_add_replay("debug:mixed", loads_op=True)
def _mixed(target: Target) -> Expected:
    samples = Samples(target.plan)
    in_cpp = samples.in_cpp | {"steps_out": True}
    return _of_default_entries(target, samples.launch(defaults.MIXED, samples.in_python, in_cpp))


@_add_replay("debug:launcher", loads_op=True, applies=lambda plan: plan.python_framework)
def _launcher(target: Target) -> Expected:
    samples = Samples(target.plan)
    in_worker = samples.in_python | {"values": {"is_worker": "True"}}
    return _of_default_entries(
        target,
        samples.launch(defaults.PYTHON_WORKER, in_worker),
        samples.launch(defaults.GDB_WORKER, samples.in_cpp),
    )


@_add_replay("debug:binary")
def _binary(target: Target) -> Expected:
    samples = Samples(target.plan)
    in_main = samples.stop("envforge_main.cpp", {"rows": "3"}, linked_to(target.plan) or "plain")
    return _of_default_entries(target, samples.launch(defaults.GDB_ON_CPP, in_main, file=in_main["file"]))


@_add_replay("debug:attach", loads_op=True)
def _attach(target: Target) -> Expected:
    samples = Samples(target.plan)
    return _of_default_entries(
        target, samples.attach(defaults.ATTACH_GDB, "gdb"), samples.attach(defaults.ATTACH_PYTHON, "python")
    )


def _why_no_cuda_gdb(target: Target) -> str | None:
    cuda = target.plan.cuda
    return "conda-forge has no cuda-gdb before CUDA 12" if cuda and not cuda.has_nvcc else None


@_add_replay(
    "debug:cuda-gdb", applies=lambda plan: plan.cuda, why_impossible=_why_no_cuda_gdb, needs_gpu=True
)
def _cuda_gdb(target: Target) -> Expected:
    samples = Samples(target.plan)
    in_kernel = samples.stop("envforge_cuda_op.cu", {"threadIdx.x": "0"})
    script = samples.path("run_cuda.py")
    return _of_default_entries(target, samples.launch(defaults.CUDA_GDB, in_kernel, file=script))


def _why_no_symbols(target: Target) -> str | None:
    source = target.plan.source_build
    if source and not source.has_symbols:
        return "a release build has no symbols; see `build_type` and `symbols`"
    return None


@CHECKS.add(
    "debug:source",
    probe="debug_source",
    seconds=1800,
    python=layout.TOOLS_PYTHON,
    applies=lambda plan: plan.source_build,
    why_impossible=_why_no_symbols,
    needs_ptrace=True,
)
def _source(target: Target) -> Expected:
    source, module = target.plan.source_build, target.framework
    assert source
    return {
        "tree": layout.SOURCE_TREE,
        **source.sample.model_dump(),
        "others": source.spec.symbols,
        "program": [layout.PYTHON, "-c", f"import {module}; {module}.ones([2])"] if module else None,
        "compiled": None if module else cpp_sample(target.plan),
    }
