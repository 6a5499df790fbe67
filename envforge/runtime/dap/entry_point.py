"""The image's /opt/envforge/debug/adapter. An editor may start it with any Python."""

import os
import sys

_PYTHON = "/opt/envforge/conda/bin/python"

if __name__ == "__main__":
    os.execv(_PYTHON, [_PYTHON, "-I", "/opt/envforge/runtime", "dap.server", *sys.argv[1:]])
