"""From the paths of the machine that a file was written on to those of the container."""

import os
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path

from envforge.common import layout
from envforge.importer.launches.placeholders import is_known, variable

_MAX_PATH = 4096
_HOME = variable("HOME")
_ABSOLUTE = re.compile(rf"/|{_HOME}/|[A-Za-z]:/")
_CONDA = r"(\.?(ana|mini)?conda|miniforge|mambaforge|micromamba)\d?"
_ENVIRONMENT = re.compile(rf"(?i).*?/(envs/[^/]+|{_CONDA}|\.?venv)(?=/(bin|lib|lib64|include|share)(/|$))")
_SITE_PACKAGES = re.compile(r".*/(site|dist)-packages(?=/|$)")
_HOSTS_CUDA = re.compile(
    r"(?i).*/(cuda|cudnn|nccl)([-_]?v?\d[^/]*)?(?=/(bin|lib|include|extras|targets)|/?$)"
)
_IN_EVERY_CONTAINER = re.compile(
    rf"({layout.WORKSPACE}|/opt/env(forge)?|/tmp|/dev|/proc|/usr|/bin|/lib)(/|$)"
)


def is_hosts_cuda(path: str) -> bool:
    return bool(_ABSOLUTE.match(path) and _HOSTS_CUDA.match(path)) and not _is_below(path, layout.WORKSPACE)


def needs_a_mount(path: str) -> bool:
    return bool(_ABSOLUTE.match(path)) and len(path) > 1 and not _IN_EVERY_CONTAINER.match(path)


def absolute(path: str, cwd: str) -> str:
    is_rooted = _ABSOLUTE.match(path) or not is_known(path[:1])
    joined = path if is_rooted else posixpath.join(cwd, path)
    return posixpath.normpath(joined) if is_known(joined) else joined


def in_workspace(path: str) -> str | None:
    """A container's path, relative to the workspace."""
    if not _is_below(path, layout.WORKSPACE):
        return None
    return path[len(layout.WORKSPACE) + 1 :] or "."


def _is_below(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


@dataclass
class HostPaths:
    workspace: Path
    former_root: str | None = None
    """Where the project was on the machine that the file came from."""

    def exists(self, path: str) -> bool:
        relative = in_workspace(path)
        return relative is not None and is_known(path) and os.path.exists(self.workspace / relative)  # noqa: PTH110

    def find_former_root(self, path: str) -> None:
        """From the longest end of a path that the workspace has too, or else from the workspace's name."""
        if self.former_root or not _ABSOLUTE.match(path) or self.mapped(path) != path or in_workspace(path):
            return
        parts = path[:_MAX_PATH].split("/")
        for cut in range(2, len(parts)):
            if parts[cut] and self.exists("/".join([layout.WORKSPACE, *parts[cut:]])):
                self.former_root = "/".join(parts[:cut])
                return
        if self.workspace.name in parts[1:]:
            self.former_root = "/".join(parts[: parts.index(self.workspace.name) + 1])

    def mapped(self, path: str) -> str:
        if not _ABSOLUTE.match(path) and is_known(path[:1]):
            return path
        if packages := _SITE_PACKAGES.match(path):
            return f"{layout.LINKS}/site-packages{path[packages.end() :]}"
        here = self.workspace.as_posix()
        roots = filter(None, (here, here.replace(Path.home().as_posix(), _HOME, 1), self.former_root))
        root = next((root for root in roots if _is_below(path.replace("\\", "/"), root)), None)
        path = layout.WORKSPACE + path[len(root) :].replace("\\", "/") if root else path
        environment = _ENVIRONMENT.match(path)
        if environment and (not in_workspace(path) or "venv" in environment[1]):
            return variable("CONDA_PREFIX") + path[environment.end() :]
        return path
