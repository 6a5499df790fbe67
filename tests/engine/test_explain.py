"""Real failures, in a real build and a real check, explain themselves."""

import json
from pathlib import Path

from support.checks import skipping_all_but
from support.cli import envforge

# The command does not hold the telltale words, so only what it prints can match.
FOREIGN_PYTHON = "PYTHONHOME=/nowhere python -c pass"


def test_a_failed_build_is_explained(plain, workspace):
    result = envforge("build", plain.variant(workspace, f"post_install: [{FOREIGN_PYTHON}]\n"), "--json")
    (one,) = json.loads(result.out)["explanations"]
    result.fails(1, "Remedy: Unset PYTHONHOME")
    assert one["id"] == "foreign-python"
    log = Path(result.err.rpartition("The full log is ")[2].strip())
    assert one["text"] in log.read_text().split("\n")[one["line"] - 1]
    assert f"build.log:{one['line']}: No module named 'encodings'" in envforge("explain", log).ok().out


def test_a_failed_check_is_explained(plain, workspace):
    plain.variant(workspace, f"tests: [{{name: a, run: ninja}}]\n{skipping_all_but()}")
    check = envforge("build", "--json").checks["test:a"]
    assert [(one["id"], one["line"]) for one in check["explanations"]] == [("no-build-ninja", 1)]
    assert "Cause: ninja has no build file." in envforge("verify").out
