"""Reporting an extension's errors, and linking an editable one to its source."""

import sys
from pathlib import PurePosixPath

import pytest
from support.cli import write

from envforge.runtime.common.variables import expand
from envforge.runtime.extensions.install import link_to_source
from envforge.runtime.extensions.recipe import run


def test_a_failed_command_repeats_its_first_error_last():
    script = "print('  op.cpp:3:1: error: no such type'); print('noise\\n' * 50); exit(2)"
    with pytest.raises(SystemExit) as failure:
        run(sys.executable, "-c", script, what="pip wheel")
    assert str(failure.value) == "pip wheel ended with status 2\nop.cpp:3:1: error: no such type"


def test_an_installed_file_links_to_the_source_with_the_most_similar_path(tmp_path):
    folders = ("source/tests", "source/build/lib/ops/nn", "source/src/ops/nn")
    sources = {"__init__.py": [write(tmp_path / folder / "__init__.py", "") for folder in folders]}
    installed, generated = (
        write(tmp_path / "site/ops" / name, "") for name in ("nn/__init__.py", "version.py")
    )
    link_to_source(
        sources, [PurePosixPath("ops/nn/__init__.py"), PurePosixPath("ops/version.py")], tmp_path / "site"
    )
    assert installed.resolve() == tmp_path / "source/src/ops/nn/__init__.py"
    assert not generated.is_symlink()


def test_only_a_bare_name_is_expanded():
    assert expand("$A:$UNSET:$$A:${A}:$1", {"A": "$B"}) == "$B::$A:${A}:$1"
