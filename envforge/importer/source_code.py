"""A look through a project's code, for what none of its lists says."""

import os
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from packaging.specifiers import SpecifierSet

from envforge.common.encoding import noting_encodings
from envforge.common.files import display_path, read_text
from envforge.common.progress import SILENT
from envforge.errors import InputError, Place
from envforge.frameworks import FRAMEWORKS
from envforge.importer.versions.hints import VersionHint

_IMPORT = re.compile(rf"(?m)^(?:import|from) ({'|'.join(FRAMEWORKS)})\b")
# A workspace may hold a data set.
_MAX_FOLDERS = 500
_MAX_FILES = 300


def imported_framework(workspace: Path) -> VersionHint | None:
    """The one that most files import."""
    hints = []
    for path in islice(python_files(workspace), _MAX_FILES):
        try:
            with noting_encodings(SILENT.note):  # what is looked for is ASCII
                text = read_text(path)
        except InputError:
            continue
        if match := _IMPORT.search(text):
            place = Place(display_path(path), text.count("\n", 0, match.start()) + 1)
            hints.append(VersionHint(match[1], SpecifierSet(), f"import {match[1]}", place, is_weak=True))
    counts = Counter(hint.subject for hint in hints)
    return max(hints, key=lambda hint: counts[hint.subject], default=None)


def python_files(workspace: Path) -> Iterator[Path]:
    return files_near_the_top(workspace, ".py")


def files_near_the_top(workspace: Path, suffix: str) -> Iterator[Path]:
    """Those nearest to the top first."""
    pending = deque([workspace])
    for _ in range(_MAX_FOLDERS):
        if not pending:
            return
        folder = pending.popleft()
        _, folders, names = next(os.walk(folder), ("", [], []))
        yield from filter(Path.is_file, (folder / name for name in sorted(names) if name.endswith(suffix)))
        inner = (folder / name for name in sorted(folders) if name[0] != "." and name != "site-packages")
        pending += (path for path in inner if not path.is_symlink())
