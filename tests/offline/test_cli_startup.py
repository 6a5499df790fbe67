"""How a command starts."""

import sys

from support.cli import ENVFORGE, execute, write

SLOW_TO_IMPORT = {
    "rattler",
    "testcontainers",
    "tree_sitter",
    "pypi_simple",
    "envforge.doctor",
    "envforge.setup",
}


def test_plan_leaves_the_slow_imports_alone(workspace):
    write("envforge.yaml", "torch: 2.6.0")
    log = execute(sys.executable, "-X", "importtime", "-m", "envforge", "plan").ok().err
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "envforge.api" in imported
    assert imported & SLOW_TO_IMPORT == set()


def test_init_needs_no_standard_input(workspace):
    write("requirements.txt", "numpy")
    assert (
        "envforge import requirements.txt" in execute("sh", "-c", '"$@" init <&-', "sh", *ENVFORGE).ok().out
    )
