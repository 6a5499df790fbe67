"""Digests of values and files."""

import hashlib
import json
from functools import cache
from pathlib import Path


def digest(*values: object) -> str:
    """A short, stable name for values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:12]


def file_sha256(path: Path) -> str:
    sha256 = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            sha256.update(block)
    return sha256.hexdigest()


def large_file_sha256(path: Path) -> str:
    """For a wheel, which one command would otherwise read for the lock and again for each variant."""
    status = path.stat()
    return _sha256_of_version(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@cache
def _sha256_of_version(path: Path, *_stamp: int) -> str:
    return file_sha256(path)


def project_key(spec: Path, variant: str | None) -> str:
    return digest(str(spec), variant) if variant else digest(str(spec))
