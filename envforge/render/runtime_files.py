"""The parts of `envforge.runtime` that an image needs."""

from pathlib import Path

from envforge import runtime
from envforge.frameworks import FRAMEWORKS
from envforge.plan.model import Plan

RUNTIME = Path(runtime.__file__).parent


def runtime_files(plan: Plan) -> dict[str, str]:
    """By their paths under /opt/envforge. `verify` brings the checks, and `exec` the session's programs."""
    is_needed = {
        ".": True,
        "install": True,
        "common": True,
        "hooks": True,
        "debug": True,
        "dap": True,
        "dap/gdb_side": True,
        "fast_compile": plan.project.spec.fast_compile,
        "cuda": plan.cuda,
        "extensions": plan.extensions,
        "source_build": plan.source_build,
    }
    framework = plan.python_framework.name if plan.python_framework else None
    left_out = {f"{name}_layout.cpp" for name in FRAMEWORKS if name != framework}
    if all(extension.is_local for extension in plan.extensions):
        left_out |= {"download.py", "download.txt"}
    files = {}
    for package in filter(is_needed.get, is_needed):
        for path in (RUNTIME / package).iterdir():
            if path.is_file() and path.name not in left_out:
                files[path.relative_to(RUNTIME.parent).as_posix()] = path.read_text(encoding="utf-8")
    return files
