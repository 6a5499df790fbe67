"""`envforge add`."""

from pathlib import Path

import pytest
from support.cli import envforge, snapshot, write


@pytest.fixture
def image(plain, workspace):
    return (
        envforge("build", plain.variant(workspace, "# mine\n"), "--no-verify", "--json")
        .ok()
        .environment["image"]
    )


def test_a_package_is_added_locked_and_installed(image):
    before = Path("envforge.yaml").read_text()
    envforge("add", "--no-verify", "six==1.16.0", "idna").ok()
    assert "# mine" in Path("envforge.yaml").read_text() != before
    assert (
        envforge("run", "--", "python", "-c", "import six, idna; print(six.__version__)").ok().out
        == "1.16.0\n"
    )
    assert "the spec has idna already" in envforge("add", "--no-verify", "idna").ok().err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["six==0.0.404"], 2),
        (["six=="], 2),
        (["--conda", "zlib==0.0.404"], 2),
        (["--apt", "no-such-package-404"], 1),
    ],
)
def test_a_failure_leaves_everything_as_it_was(image, workspace, arguments, status):
    write(".vscode/mine.json", "{}")
    before = snapshot(workspace)
    envforge("add", *arguments).fails(status)
    assert snapshot(workspace) == before
    assert envforge("run", "--", "true").ok().err == ""
