"""Which shared libraries this process has loaded, and their versions."""

from __future__ import annotations

import ctypes
import json
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable

from .probe import Failed


def mapped(pattern: str) -> list[str]:
    """The real paths of the loaded files whose names start with the pattern."""
    lines = os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines()
    paths = {line[line.index("/") :] for line in lines if "/" in line}
    return sorted(path for path in paths if re.match(pattern, Path(path).name))


def run_in_fork(work: Callable[[], Any]) -> Any:
    """Does the work in a copy of this process, since NVIDIA's libraries abort when a part is missing."""
    sys.stdout.flush()
    with tempfile.TemporaryFile("w+") as result, tempfile.TemporaryFile() as printed:
        child = os.fork()
        if child == 0:
            try:
                os.dup2(printed.fileno(), 1)
                os.dup2(printed.fileno(), 2)
                try:
                    json.dump({"value": work()}, result)
                except Exception as error:
                    json.dump({"fault": str(error).strip().partition("\n")[0]}, result)
                result.flush()
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        result.seek(0)
        printed.seek(0)
        outcome, lines = (
            json.loads(result.read() or "{}"),
            printed.read().decode(errors="replace").splitlines(),
        )
    if "value" in outcome:
        return outcome["value"]
    telling = next((line for line in lines if re.search(r"lib\w+\.so", line)), "".join(lines[-1:]))
    raise Failed(outcome.get("fault") or f"the process aborted: {telling.strip()[:300]}")


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


def is_compatible(found: str, built_for: str) -> bool:
    """NVIDIA's libraries keep their interface within a major version, and only add to it."""
    return numbers(found)[0] == numbers(built_for)[0] and numbers(found)[:2] >= numbers(built_for)[:2]


def cudnn_version(path: str) -> str:
    number = int(ctypes.CDLL(path).cudnnGetVersion())
    major, rest = divmod(number, 10000 if number >= 90000 else 1000)
    return f"{major}.{rest // 100}.{rest % 100}"


def cublas_version(path: str) -> str:
    parts = [ctypes.c_int() for _ in range(3)]
    for index, part in enumerate(parts):
        ctypes.CDLL(path).cublasGetProperty(index, ctypes.byref(part))
    return ".".join(str(part.value) for part in parts)


def runtime_version(path: str) -> str | None:
    number = ctypes.c_int()
    if ctypes.CDLL(path).cudaRuntimeGetVersion(ctypes.byref(number)) == 0:
        return f"{number.value // 1000}.{number.value % 1000 // 10}"
    # Some releases do not answer where there is no driver.
    named = re.search(r"\.so\.(\d+\.\d+)\.\d+$", path)
    if named:
        return named[1]
    header = Path(path).parent.parent / "include/cuda_runtime_api.h"
    declared = header.exists() and re.search(
        r"#define CUDART_VERSION +(\d+)", header.read_text(errors="replace")
    )
    return f"{int(declared[1]) // 1000}.{int(declared[1]) % 1000 // 10}" if declared else None


def libstdcxx_version(path: str) -> str:
    """The newest symbol version that it provides."""
    versions = re.findall(rb"GLIBCXX_(3\.4\.\d+)\0", Path(path).read_bytes())
    return max((str(version, "ascii") for version in versions), key=numbers)
