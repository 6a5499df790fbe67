"""Usage: home.py IMAGE_HOME VOLUME

Brings what `post_install` put in the home folder into the volume that hides it. A file that the user has
edited or removed there stays as it is.
"""

import hashlib
import json
import os
import shutil
import sys
from pathlib import Path

_RECORD = ".envforge-home.json"


def digest(path: Path) -> str | None:
    if path.is_symlink():
        return str(path.readlink())
    if not path.is_file():
        return None
    return hashlib.sha256(path.read_bytes()).hexdigest()


def files_of(home: Path) -> dict[str, str | None]:
    files = {}
    for folder, folders, names in os.walk(home):
        if folder == str(home):
            folders[:] = set(folders) - {".cache"}
        for path in (Path(folder, name) for name in (*folders, *names)):
            if path.is_symlink() or path.is_file():
                files[str(path.relative_to(home))] = digest(path)
    return files


def update(home: Path, volume: Path) -> list[str]:
    """Returns the files that the image has changed, and that keep the user's version."""
    record = volume / _RECORD
    earlier = json.loads(record.read_bytes()) if record.exists() else {}
    current, kept = files_of(home), []
    for name in sorted({*earlier, *current}):
        target = volume / name
        if current.get(name) in (earlier.get(name), digest(target)):
            continue
        if digest(target) != earlier.get(name):
            kept.append(name)
            continue
        target.unlink(missing_ok=True)
        if name in current:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(home / name, target, follow_symlinks=False)
    record.write_text(json.dumps(current))
    return kept


if __name__ == "__main__":
    print(*update(Path(sys.argv[1]), Path(sys.argv[2])), sep="\n")
