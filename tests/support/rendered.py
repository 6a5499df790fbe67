"""Reading the files that are bundled in a rendered folder."""

from pathlib import Path

from envforge.render.bundle import unbundle


def bundled_files(folder=".devcontainer"):
    texts = (Path(folder, name).read_text() for name in ("runtime.txt", "packages.txt"))
    return {name: content for text in texts for name, content in unbundle(text).items()}


def bundled(name, folder=".devcontainer"):
    return bundled_files(folder)[name]
