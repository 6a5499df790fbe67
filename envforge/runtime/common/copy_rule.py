"""Which files of a local folder may enter an image.

envforge applies this rule before it sends a folder. The image's build applies it too, since compose and
buildx send the whole folder.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

FILTERED = ".envforge-filtered"
"""Marks a folder whose files envforge has already chosen. It holds the commit."""
EXPORT_MARK = "# Written by `envforge export`."
"""Begins the second line of the script beside an exported image."""
_LISTING = Path("/mnt/listing/files")
"""What initialize.sh has written, if it was run."""
_NEVER = {"envforge.local.yaml", ".dockerignore", FILTERED}
_EDITORS = (".devcontainer", ".vscode", ".clangd")
_SECRET_NAMES = (
    ".env", ".env.*", "*.env", ".envrc", ".netrc", ".pypirc", ".git-credentials",
    "id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk", "*.p12", "*.pfx", "*.ppk",
)  # fmt: skip
# PEM and OpenPGP, or a service account's JSON. A source file that only mentions the words does not match.
_PRIVATE_KEY = re.compile(
    rb'(^|"private_key": *")-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----', re.MULTILINE
)
_KEY_FILE_BYTES = 64 * 1024
_LARGE_BYTES = 100 * 10**6


def choose(root: Path, is_tracked: Mapping[str, bool], ours: Iterable[str]) -> tuple[list[str], list[str]]:
    """Of the files that git does not ignore: those to copy, and those left out as secrets.

    `ours` are the spec and what is made from it: a new launch entry is no reason to compile again.
    """
    prefixes = tuple(f"{path}/" for path in (*_EDITORS, *ours))
    copied, secrets = [], []
    for name in sorted(is_tracked):
        if name.rpartition("/")[2] in _NEVER or f"{name}/".startswith(prefixes):
            continue
        if not is_tracked[name] and is_exported(root / name):
            continue
        if not is_tracked[name] and _is_secret(root, name):
            secrets.append(name)
        else:
            copied.append(name)
    return copied, secrets


def is_exported(path: Path) -> bool:
    """The two files of `export`. As sources, they would make the image that they hold out of date."""
    if path.suffix not in (".sif", ".sh") or not path.with_suffix(".sh").is_file():
        return False
    with path.with_suffix(".sh").open("rb") as script:
        return f"\n{EXPORT_MARK}".encode() in script.read(100)


def _is_secret(root: Path, name: str) -> bool:
    parts, path = name.split("/"), root / name
    if ".env" in parts or any(fnmatchcase(parts[-1], pattern) for pattern in _SECRET_NAMES):
        return True
    if path.is_symlink():
        return False
    with path.open("rb") as file:
        return _PRIVATE_KEY.search(file.read(_KEY_FILE_BYTES)) is not None


def notes_on(root: Path, copied: Iterable[str], secrets: list[str]) -> list[str]:
    notes = []
    if secrets:
        names = ", ".join(secrets[:10]) + (f" and {len(secrets) - 10} more" if len(secrets) > 10 else "")
        notes.append(f"left out of the image, as git does not track them and they look like secrets: {names}")
    sizes: dict[str, int] = {}
    for name in copied:
        size = (root / name).lstat().st_size
        while name:
            sizes[name] = sizes.get(name, 0) + size
            name = name.rpartition("/")[0]
    large = [name for name, size in sizes.items() if size > _LARGE_BYTES]
    for name in sorted(large):
        # A folder is named for what it holds besides the large things that are named already.
        rest = sizes[name] - sum(sizes[inner] for inner in large if inner.rpartition("/")[0] == name)
        if rest > _LARGE_BYTES:
            remedy = "if the build does not need it, have git ignore it"
            notes.append(f"{name} ({sizes[name] // 10**6} MB) is copied into the image; {remedy}")
    return notes


def files_to_copy(root: Path, *, under: str = ".", is_framework: bool = False) -> list[str]:
    """In the image's build, where Docker has already left out what .dockerignore lists."""
    prefix = "" if under == "." else f"{under}/"
    sent = {name for name in _walked(root) if name.startswith(prefix)}
    if (root / FILTERED).exists():
        return sorted(sent - {FILTERED})
    is_tracked, ours = _read(_LISTING)
    if is_tracked is None:
        is_archive = is_framework and not (root / ".git").exists()
        is_tracked = dict.fromkeys(sent, False) if is_archive else unignored_files(root)
    if is_framework:
        ours.append("build")
    copied, secrets = choose(root, {name: is_tracked[name] for name in sent & is_tracked.keys()}, ours)
    notes = notes_on(root, copied, secrets)
    missing = [name for name, tracked in is_tracked.items() if tracked and name not in sent]
    if is_framework and missing:
        notes.append(
            f"Docker did not send {len(missing)} tracked files, such as {missing[0]}. If the source's "
            ".dockerignore lists what the build needs, use `envforge build`."
        )
    for note in notes:
        print(f"Note: {note}", flush=True)
    return copied


def _read(listing: Path) -> tuple[dict[str, bool] | None, list[str]]:
    """Its records are those of `git ls-files -zt`, and three of initialize.sh's own.

    `>` gives the repository of the records after it, `-` a path of ours, and `!` says that git failed.
    """
    records = os.fsdecode(listing.read_bytes()).split("\0")[:-1] if listing.exists() else []
    is_tracked, ours, repository = {}, [], None
    for record in records:
        tag, name = record[0], record[2:]
        if tag == "!":
            sys.exit("git could not list the files to copy. Run .devcontainer/initialize.sh to see why.")
        elif tag == ">":
            repository = name
        elif tag == "-":
            ours.append(name)
        else:
            is_tracked[f"{repository}{name}"] = tag != "?"
    return None if repository is None else is_tracked, ours


def unignored_files(folder: Path) -> dict[str, bool]:
    """Whether git tracks each. It needs neither the user's git settings nor a repository."""
    command = ["ls-files", "-zt", "--cached", "--others", "--exclude-standard"]
    own = ["git", "-c", "safe.directory=*", "--git-dir=.git", "--work-tree=.", *command]
    result = subprocess.run(own, cwd=folder, capture_output=True)
    if result.returncode:
        with tempfile.TemporaryDirectory() as empty:
            subprocess.run(["git", "init", "--quiet", "--bare", empty], check=True)
            without = ["git", f"--git-dir={empty}", "--work-tree=.", *command]
            result = subprocess.run(without, cwd=folder, stdout=subprocess.PIPE, check=True)
    is_tracked = {}
    for record in os.fsdecode(result.stdout).split("\0")[:-1]:
        name = record[2:].rstrip("/")
        path = folder / name
        if path.is_symlink() or not path.is_dir():
            is_tracked[name] = record[0] != "?"
        else:  # a submodule, or another repository
            is_tracked.update(
                {f"{name}/{inner}": tracked for inner, tracked in unignored_files(path).items()}
            )
    return is_tracked


def _walked(folder: Path) -> Iterator[str]:
    for entry in os.scandir(folder):
        if entry.name == ".git":
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from (f"{entry.name}/{name}" for name in _walked(Path(entry)))
        elif entry.is_symlink() or entry.is_file():
            yield entry.name
