"""Every cuDNN that the framework could have loaded, and the one that it did. It gives no verdict."""

from __future__ import annotations

import functools
import importlib
import json
import os
import re
import shutil
import sys
from pathlib import Path
from typing import Any, Iterator

from .libraries import load
from .probe import Failed, output_of
from .shared_libraries import cudnn_version, run_in_fork

_NAME = re.compile(r"libcudnn\.so[.\d]*")


def search(name: str) -> Any:
    framework = importlib.import_module(f".{name}_cuda", __package__)
    cuda, cudnn = framework.built_for()
    copies = _attempt(lambda: load("cuDNN", framework)) if cudnn else None
    version_at = functools.lru_cache(None)(lambda path: _attempt(lambda: cudnn_version(path)))
    candidates = [
        {
            "place": place,
            "path": str(path),
            "real": str(path.resolve()),
            "version": version_at(str(path.resolve())),
        }
        for place, path in (_places(framework.FOLDER) if cudnn else ())
        if _NAME.fullmatch(path.name) and os.access(path, os.R_OK)
    ]
    return {
        "framework": name,
        "version": framework.VERSION,
        "folder": str(framework.FOLDER),
        "prefix": sys.prefix,
        "cuda": cuda,
        "built_for": cudnn,
        "loaded": copies[0][0] if copies else None,
        "loaded_version": copies[0][1] if copies else None,
        "candidates": candidates,
    }


def _attempt(work: Any) -> Any:
    try:
        return run_in_fork(work)
    except Failed:
        return None


def _places(own: Path) -> Iterator[tuple[str, Path]]:
    for file in os.environ.get("LD_PRELOAD", "").replace(":", " ").split():
        yield "LD_PRELOAD", Path(file)
    search_path = os.environ.get("LD_LIBRARY_PATH")
    folders = [
        *(
            ("LD_LIBRARY_PATH", Path(part).absolute())
            for part in (search_path.split(":") if search_path else ())
        ),
        *(("wheel", folder) for folder in (own / "lib", own / "libs", own.parent / "nvidia/cudnn/lib")),
        ("system", Path("/usr/local/cuda/lib64")),
        *(("environment", Path(prefix, "lib")) for prefix in (sys.prefix, sys.base_prefix)),
        *(("elsewhere", folder) for folder in sorted(Path("/usr/local").glob("cuda-*/lib64"))),
        *(("elsewhere", Path(os.environ[name], "lib64")) for name in ("CUDA_HOME",) if os.environ.get(name)),
    ]
    for place, folder in folders:
        if os.access(folder, os.R_OK | os.X_OK):
            yield from ((place, path) for path in sorted(folder.glob("libcudnn.so*")))
    ldconfig = shutil.which("ldconfig") or shutil.which("/sbin/ldconfig")
    for path in re.findall(r"=> (/.*)", output_of(ldconfig, "-p")) if ldconfig else ():
        yield "cache", Path(path)


if __name__ == "__main__":
    print("\n" + json.dumps(search(sys.argv[1])))
