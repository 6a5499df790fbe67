"""Digests of values and files."""

import hashlib
import json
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


def project_key(spec: Path, variant: str | None) -> str:
    return digest(str(spec), variant) if variant else digest(str(spec))
