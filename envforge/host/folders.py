"""Where envforge and its solvers keep a person's config, state and caches."""

import os
import re
from collections.abc import Callable
from pathlib import Path

import platformdirs
from platformdirs.unix import Unix

from envforge.common.hashing import project_key
from envforge.errors import HostError

HOME_REMEDY = "Set HOME to a folder that you can write to."
_APP = "envforge"
# As rattler and uv say it: no permission, a full disk, a read-only one, or a quota.
_UNWRITABLE = re.compile(r"cache.*\(os error (13|28|30|122)\)", re.DOTALL)


def config_path() -> Path:
    """Under ~/.config on macOS too, as for git and most command-line tools."""
    return _located("ENVFORGE_CONFIG", lambda: Unix(_APP).user_config_path / "config.yaml")


def config_paths() -> list[Path]:
    """Those that are read, of which the later wins. They differ only on macOS."""
    native = _located("ENVFORGE_CONFIG", lambda: platformdirs.user_config_path(_APP) / "config.yaml")
    return list(dict.fromkeys([native, config_path()]))


def state_root() -> Path:
    return _located("ENVFORGE_STATE", lambda: platformdirs.user_state_path(_APP)).absolute()


def project_state(spec: Path, variant: str | None) -> Path:
    return state_root() / "projects" / project_key(spec, variant)


def cache_failure(output: str) -> HostError | None:
    """The error for a solver that could not write to its cache, which is not the network's fault."""
    if not _UNWRITABLE.search(output):
        return None
    remedy = "Make that folder writable, and free some space. On Linux, you can move it with XDG_CACHE_HOME."
    return HostError("cannot write to the solver's cache", output, remedy)


def _located(variable: str, default: Callable[[], Path]) -> Path:
    if named := os.environ.get(variable):
        return Path(named)
    try:
        Path.home()  # older releases of platformdirs would answer with a folder named `~`
        return default()
    except RuntimeError:
        raise HostError("this user has no home folder", HOME_REMEDY) from None
