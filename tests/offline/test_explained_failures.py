"""A failed build or check explains itself. A script stands in for docker; tests/engine has the real one."""

import json
from pathlib import Path

import pytest
from support.cli import write
from support.mock_engine import mock_engine, stub_docker
from support.plans import plan_of

from envforge import api
from envforge.build.base_image import find_base
from envforge.common.progress import SILENT
from envforge.engine.discovery import connect
from envforge.host.settings import Settings
from envforge.host.state import State
from envforge.lock.model import LockedBase
from envforge.report.model import Environment, Report
from envforge.spec.project import load_project
from envforge.verify.results import CheckResult

NO_LIBGL = "ImportError: libGL.so.1: cannot open shared object file"


@pytest.fixture
def failing_docker(tmp_path, monkeypatch, rendered):
    """The engine has a stand-in for the default base, and no other image."""

    def install(command, printed):
        stub_docker(tmp_path, monkeypatch, f"{command}*) cat >&2 <<'END'\n{printed}\nEND\nexit 1 ;;")

    monkeypatch.setenv("ENVFORGE_STAND_IN", "base")
    with mock_engine(tmp_path, monkeypatch) as routes:
        routes["/images/base/json"] = {
            "Id": "sha256:1",
            "Os": "linux",
            "Architecture": "amd64",
            "RootFS": {},
            "Config": {},
        }
        yield install


@pytest.fixture
def failed_build(cli, failing_docker):
    def build(first_line):
        write("envforge.yaml", "python: 3.11")
        later = "#6 0.2 more\n" * 40
        ending = '#6 ERROR: process "make" did not complete successfully: exit code: 1'
        failing_docker("'buildx build'", f"#6 [2/2] RUN make\n#6 0.1 {first_line}\n{later}{ending}")
        return cli("build", "--json")

    return build


@pytest.fixture
def verified(cli, monkeypatch):
    checks = (
        CheckResult("test:fine", "passed", NO_LIBGL),
        CheckResult("test:known", "failed", "exit status 1", output=f"start\n{NO_LIBGL}\n" + "more\n" * 40),
        CheckResult("test:unknown", "failed", "exit status 1", output="assert 1 == 2"),
        CheckResult("test:silent", "failed", "exit status 137"),
    )
    report = Report((Environment("ops", "3.11", None, (), "envforge/ops:1", checks),))
    monkeypatch.setattr(api, "verify", lambda *_, **__: report)
    return lambda *flags: cli("verify", *flags)


def places(content):
    return [(one["id"], one["line"]) for one in content["explanations"]]


def test_a_failed_build_is_explained_from_its_whole_log(failed_build):
    result = failed_build(NO_LIBGL)
    content = json.loads(result.out)
    assert (result.status, list(content)) == (1, ["ok", "error", "environments", "explanations"])
    assert places(content) == [("no-libgl", 2)]
    assert "\n  build.log:2: libGL.so.1: cannot open\n    Cause: OpenCV's wheel" in result.err
    state = State.of(load_project(Path("envforge.yaml")))
    assert result.err.endswith(f"The full log is {state.folder}/build.log\n")


def test_a_failed_build_says_when_nothing_is_known(failed_build):
    result = failed_build("something new")
    assert places(json.loads(result.out)) == []
    assert "envforge found no known failure." in result.err


def test_a_failed_pull_is_explained(workspace, failing_docker):
    failing_docker("pull", "Error response from daemon: manifest for ubuntu:99 not found: manifest unknown")
    project = plan_of("base: ubuntu:99").project
    with pytest.raises(api.HostError, match="Cause: The registry has no image with that tag") as raised:
        find_base(project, LockedBase(image="ubuntu:99"), connect(), Settings(), SILENT)
    assert [one.id for one in raised.value.explanations] == ["image-gone"]


def test_only_failed_checks_are_explained_in_json(verified):
    checks = verified("--json").checks
    assert "explanations" not in checks.pop("test:fine")
    assert list(checks["test:known"]) == [
        "id",
        "status",
        "detail",
        "seconds",
        "output",
        "explanations",
        "first_error",
    ]
    assert {id: places(check) for id, check in checks.items()} == {
        "test:known": [("no-libgl", 2)],
        "test:unknown": [],
        "test:silent": [("killed-status", 1)],
    }


def test_a_failed_check_is_explained_under_its_output(verified):
    shown = verified().out
    assert "  | more\n  The first error is on line 2 of its output:\n  | ImportError: libGL" in shown
    assert "\n  Known failure: libGL.so.1: cannot open\n    Cause: OpenCV's wheel" in shown
    assert "  | assert 1 == 2\n  envforge found no known failure.\n" in shown
    assert "test:silent failed:\n  Known failure: exit status 137\n" in shown
    assert shown.count("Known failure") == 2
