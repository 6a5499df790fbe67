"""Drives gdb and debugpy as an editor does. These modules run on the tools' Python."""

import sys
from pathlib import Path

# envforge copies pygdbmi there, since no image has it.
sys.path.append(str(Path(__file__).parent.parent / "libs"))
