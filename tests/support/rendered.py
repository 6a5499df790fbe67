"""Reading what was rendered."""

import re
from pathlib import Path

from envforge.render.bundle import unbundle


def bundled_files(folder=".devcontainer"):
    texts = (Path(folder, name).read_text() for name in ("runtime.txt", "packages.txt"))
    return {name: content for text in texts for name, content in unbundle(text).items()}


def bundled(name, folder=".devcontainer"):
    return bundled_files(folder)[name]


def without_defaults(entries):
    """Of launch.json or tasks.json: leaves out the entries for the current file, which every spec gets."""
    ours = re.compile(r"envforge: (before )?(gdb|Python|attach|cuda-gdb) ")
    return [entry for entry in entries if not ours.match(entry.get("name") or entry["label"])]
