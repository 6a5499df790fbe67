"""What the built-in checks of a sound image come to."""

import json

from envforge.host.gpus import has_container_toolkit, host_gpus
from envforge.verify.checks import BUILT_IN_CHECKS

CUDA_CHECKS = ("cuda-extension", "gpu", "debug:cuda-gdb")
SOURCE_CHECKS = ("source", "debug:source")
ON_A_GPU = "passed" if has_container_toolkit() and host_gpus() else "skipped"
_NOT_FOR = {
    "torch": (),
    "paddle": ("cpp-program",),
    None: ("framework", "distributed", "cpp-program", "debug:launcher"),
}


def statuses(framework):
    return {
        id: "passed"
        for id in BUILT_IN_CHECKS
        if id not in (*CUDA_CHECKS, *SOURCE_CHECKS, "clangd", *_NOT_FOR[framework])
    }


def statuses_with_cuda(framework):
    return {**statuses(framework), "cuda-extension": "passed", "gpu": ON_A_GPU, "debug:cuda-gdb": ON_A_GPU}


def findings(result):
    """Those of `doctor --json`, by id."""
    return {check["id"]: check for check in json.loads(result.out)["checks"]}


def skipping_all_but(*ids):
    """The spec's line for that."""
    return f"skip_checks: {json.dumps({id: 'not under test' for id in BUILT_IN_CHECKS if id not in ids})}\n"
