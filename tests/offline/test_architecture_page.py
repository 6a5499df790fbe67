"""The architecture page names the folders that exist, and counts the files that it lists."""

import re

import pytest
from support.cli import REPOSITORY

PAGE = (REPOSITORY / "docs/architecture.md").read_text()
PACKAGE = REPOSITORY / "envforge"
ROWS = re.findall(r"^\| (A [^|]+?) \| (\d+) \| (.*) \|$", PAGE, re.MULTILINE)


def test_the_layout_names_every_package_and_fits_one_screen():
    layout = PAGE.split("```")[1]
    named = set(re.findall(r"(\w+)/", layout))
    packages = [*PACKAGE.glob("*/__init__.py"), *PACKAGE.glob("runtime/*/__init__.py")]
    assert {package.parent.name for package in packages} <= named
    assert len(layout.splitlines()) <= 36


@pytest.mark.parametrize(("subject", "count", "text"), ROWS, ids=[row[0] for row in ROWS])
def test_a_row_of_how_to_add_counts_files_that_exist(subject, count, text):
    files = []
    for path in re.findall(r"`([\w*/]+/[\w*]+\.[\w*]+)`", text):
        pattern = path.replace("FRAMEWORK", "paddle").replace("PROBE", "tools")
        found = [*PACKAGE.glob(pattern), *REPOSITORY.glob(pattern)]
        assert found, path
        files += found
    assert len(files) == int(count)


def test_the_table_has_the_main_rows():
    assert {"A check", "A launcher", "A framework"} <= {subject for subject, *_ in ROWS}
