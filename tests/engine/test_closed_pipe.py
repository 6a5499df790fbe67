"""A reader that leaves early, as `head` does."""

import subprocess
from xml.etree import ElementTree

import pytest
from support.cli import ENVFORGE, docker, write

from envforge.spec.project import load_project

BROKEN_PIPE = 141


def status_after_one_line(folder, *arguments, typed=b""):
    """Both outputs go to the pipe, as with `2>&1 | head -1`."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([*ENVFORGE, *map(str, arguments)], cwd=folder, **pipes) as process:
        try:
            assert process.stdout.readline()
            process.stdout.close()
            process.stdin.write(typed)
            process.stdin.close()
            return process.wait(timeout=120)
        finally:
            process.terminate()


def containers(folder):
    return docker("ps", "--all", "--quiet", f"--filter=name={load_project(folder).instance}-run-")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "status"),
    [("yes", BROKEN_PIPE), ("yes >&2", BROKEN_PIPE), ("echo first; read line; exit 1", 1)],
)
def test_run_ends_and_leaves_no_container(plain, script, status):
    assert status_after_one_line(plain.folder, "run", "--", "sh", "-c", script, typed=b"\n") == status
    assert containers(plain.folder) == ""


@pytest.mark.slow
def test_debug_ends_and_leaves_no_container(plain):
    program = write(plain.folder / "endless.py", "while True: print('y')")
    try:
        assert status_after_one_line(plain.folder, "debug", program.name, typed=b"run\n") == BROKEN_PIPE
    finally:
        program.unlink()
    assert containers(plain.folder) == ""


def test_a_build_still_passes_and_writes_its_results(plain, tmp_path):
    assert status_after_one_line(plain.folder, "build", "--junit", tmp_path / "results.xml") == 0
    results = ElementTree.parse(tmp_path / "results.xml")
    assert {case.get("name") for case in results.iter("testcase")} == plain.result.checks.keys()
    assert not [*results.iter("failure"), *results.iter("error")]
