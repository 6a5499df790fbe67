"""With the rendered .clangd, clangd finds no error in a file that includes the framework's header."""

import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from .probe import report, require


def check(expected: Any) -> str:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, ".clangd").write_text(expected["settings"])
        source = Path(folder, "op.cpp")
        source.write_text(f"#include <{expected['header']}>\n{expected['code']}\n")
        command = ["clangd", f"--check={source}", "--check-locations=false"]
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    errors = re.findall(r"^E\[[\d:.]+\] (.*)", result.stderr, re.MULTILINE)
    version = re.search(r"clangd version ([\d.]+)", result.stderr)
    is_clean = result.returncode == 0 and "All checks completed, 0 errors" in result.stderr
    require(is_clean, f"clangd reports errors: {''.join(errors[:1]) or result.stderr.strip()[-200:]}")
    name = f"clangd {version[1]}" if version else "clangd"
    return f"{name} finds no error in a file with {expected['header']}"


if __name__ == "__main__":
    report(check)
