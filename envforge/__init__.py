"""Locked, tested containers for writing and debugging PyTorch and Paddle C++ code."""

import sys

__version__ = "0.1.0"

# Here, because every way in passes here before it imports a module that Windows lacks, such as fcntl.
if sys.platform == "win32":
    print(
        "envforge does not run on Windows itself, so install it and keep your project inside WSL 2.",
        file=sys.stderr,
    )
    sys.exit(3)  # the machine is not ready
