"""Builds in ./build, wherever that is, and installs the C++ files into the tree's torch/."""

from pathlib import Path

import native

if __name__ == "__main__":
    native.build(Path.cwd() / "build", python=False)
