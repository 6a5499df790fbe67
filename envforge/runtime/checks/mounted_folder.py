"""The folder that Apptainer mounts as the workspace can be written, and new files belong to the user."""

import os
import tempfile
from typing import Any

from .probe import Failed, report, require_equal


def check(expected: Any) -> str:
    try:
        with tempfile.TemporaryFile(dir=expected["folder"]) as file:
            require_equal("the owner of a new file", os.fstat(file.fileno()).st_uid, os.getuid())
    except OSError as error:
        raise Failed(f"UID {os.getuid()} cannot write to the current folder: {error.strerror}") from None
    return f"UID {os.getuid()} writes to the current folder, which is mounted as the workspace"


if __name__ == "__main__":
    report(check)
