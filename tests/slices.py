"""The slices of `make test-all`. Each is short enough for one CI job, and its tests share their images."""

from fnmatch import fnmatchcase

# Patterns for the ids of slow tests. The first that matches counts.
SLICES = {
    "engines": ["*/test_other_engines.py::*", "*/test_setup.py::*"],
    "podman": ["*/test_both_engines.py::*", "*/test_podman.py::*"],
    "apptainer": ["*/test_apptainer.py::*"],
    "cudnn": ["*/test_wrong_cudnn.py::*", "*/test_cuda_images.py::test_paddle_takes_the_toolkit*"],
    "cuda-source": ["*/test_debian_torch_cuda.py::*"],
    "source": ["*/test_source_*.py::*", "*/test_framework_sources.py::*"],
    "cuda": [
        "*/test_cuda_images.py::*",
        "*/test_gpus.py::*",
        "*/test_checks_can_fail.py::*",
        "*/test_combinations.py::*_cuda]",
        "*::test_the_cuda_example*",
        "*::test_a_local_one_gets_its_kernel*",
    ],
    "cuda-versions": ["*/test_combinations.py::*cuda:*"],
    "combinations": ["*/test_combinations.py::*"],
    "extensions": ["*/test_real_extensions.py::*", "*/test_edit_loop.py::*"],
    "day": ["*/test_working_day.py::*", "*/test_git_and_ssh.py::*", "*/test_tutorial.py::*"],
    "debugger": ["*/test_adapter*.py::*", "*/test_vscode.py::*"],
    "matrix": ["*/test_registry_cache.py::*"],
    "network": ["*/test_restricted_network.py::*", "*/test_reproducible.py::*", "*/indexes/*"],
    "failures": ["*/test_*failures.py::*", "*/test_interruptions.py::*", "*/test_hangs.py::*"],
    "rest": ["*"],
}


def slice_of(test_id):
    for name, patterns in SLICES.items():
        if any(fnmatchcase(test_id, pattern) for pattern in patterns):
            return name
    raise AssertionError("the last slice takes every test")


if __name__ == "__main__":
    print(*SLICES)
