"""Two ranks on the CPU, started as a launch entry starts them, get the right sum from an all-reduce."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from .launch_entries import substituted
from .probe import output_of, report, require_equal


def check(expected: Any) -> str:
    launcher = substituted(expected["launcher"], {})
    # No GPU, said once for each rank: Paddle's launcher takes each item, an empty one too, for a device.
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1,-1"
    with tempfile.TemporaryDirectory() as folder:
        output_of(sys.executable, "-m", *launcher, expected["script"], folder)
        sums = {path.name: path.read_text() for path in Path(folder).iterdir()}
    require_equal("each rank's sum of 1 and 2", sums, {"0": "3.0", "1": "3.0"})
    return f"two ranks under {launcher[0]} each got 1 + 2 = 3 from an all-reduce"


if __name__ == "__main__":
    report(check)
