"""An extension's recipe, as envforge renders it, and where its files go."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

EXTENSIONS = Path("/opt/envforge/extensions")
WORKSPACE = Path("/workspace")
_ERROR = re.compile(r"[\d)]: (fatal )?error\b|undefined reference|cannot find -l|^ *(\w+Error: |CMake Error)")


@dataclass(frozen=True)
class Recipe:
    name: str
    subdir: str
    build_type: str
    jobs: int | None
    env: dict[str, str]
    before: list[str]
    folder: str | None = None
    editable: bool = False
    url: str | None = None
    file: str | None = None
    sha256: str | None = None
    index: str | None = None
    mirror: str = ""
    """The variable that holds this machine's URL for that index."""
    is_variant: bool = False
    """Whether a debugger or the sanitizer has asked for another build type than the spec's."""

    @classmethod
    def named(cls, name: str) -> Recipe:
        return cls(**json.loads((EXTENSIONS / f"{name}.json").read_bytes()))

    def with_build_type(self, build_type: str | None) -> Recipe:
        if build_type in (None, self.build_type):
            return self
        return replace(self, build_type=str(build_type), is_variant=True)

    def installed(self) -> dict[str, Any]:
        """What the image's build has noted down."""
        return dict(json.loads((self.home / "installed.json").read_bytes()))

    @property
    def work_folder(self) -> Path:
        """Outside the source, so that two images can share one workspace."""
        return Path(os.environ["BUILD_DIR"], "extensions", self.name, self.build_type)

    @property
    def home(self) -> Path:
        return EXTENSIONS / self.name

    @property
    def source(self) -> Path:
        """It stays in the image, for the debugger to show."""
        return self.home / "source" if self.folder is None else WORKSPACE / self.folder

    @property
    def project(self) -> Path:
        return self.source / self.subdir


def run(*command: object, what: str, **options: Any) -> None:
    """If it fails, its first errors are repeated, since pip's own account of them fills the last lines."""
    errors = []
    options.update(
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    )
    with subprocess.Popen([*map(str, command)], **options) as process:
        for line in process.stdout or ():
            unindented = re.sub(r"^  |\n", "", line)  # or the editor would not find a file by its path
            print(unindented, flush=True)
            if _ERROR.search(line):
                errors.append(unindented[:300])
    if process.returncode:
        sys.exit("\n".join([f"{what} ended with status {process.returncode}", *errors[:6]]))
