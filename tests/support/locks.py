"""Editing a lock by hand."""

import re
from pathlib import Path


def in_format_1(text):
    """It has no checksums, so a row can be added or removed."""
    return re.sub(r" +checksum: .*\n", "", text).replace("\nversion: 2\n", "\nversion: 1\n")


def lose(package):
    """As a bad merge would."""
    lock = Path("envforge.lock")
    text, count = re.subn(rf".*\{{name: {package},.*sha256.*\n", "", lock.read_text())
    assert count
    lock.write_text(text)
