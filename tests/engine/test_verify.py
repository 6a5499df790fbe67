"""The user's own tests, reuse, and the reports."""

import json
import signal
import subprocess
from xml.etree import ElementTree

import pytest
from support.cli import envforge, execute, write
from support.faults import Started

from envforge.verify.checks import BUILT_IN_CHECKS


def only_tests(*tests, **skipped):
    skipped = {**dict.fromkeys(BUILT_IN_CHECKS, "not under test"), **skipped}
    return f"skip_checks: {json.dumps(skipped)}\ntests: {json.dumps(tests)}\n"


def test_passes_failures_time_limits_and_skips_are_all_reported(plain, workspace):
    tests = [
        {"name": "good", "run": "echo fine"},
        {"name": "bad", "run": "printf '\\033[31m<why> [red]\\001\\n'; false; echo not reached"},
        {"name": "slow", "run": "trap '' TERM; sleep 600", "timeout": 1},
        {"name": "fatal", "run": "kill 1; sleep 600"},
        {"name": "gpu", "run": "false", "gpus": 2},
    ]
    plain.variant(workspace, only_tests(*tests))
    result = envforge("build", "--json")
    assert result.status == 1
    outcomes = {id: (check["status"], check["detail"]) for id, check in result.checks.items()}
    assert outcomes["tools"] == ("skipped", "not under test")
    assert outcomes["test:good"] == ("passed", "fine")
    assert outcomes["test:slow"] == ("failed", "timed out after 1 s")
    assert outcomes["test:gpu"] == ("skipped", "the check needs 2 GPUs, and a CPU image has no GPU")
    assert (outcomes["test:bad"][0], outcomes["test:fatal"][0]) == ("failed", "failed")

    table = envforge("verify", "--junit", "reports/junit.xml")
    assert table.status == 1
    assert "  | <why> [red]\n" in table.out
    assert table.out.endswith(": 1 passed, 3 failed, 11 skipped\n")
    suite = ElementTree.parse("reports/junit.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["15", "3", "11"]
    assert suite.find("testcase[@name='test:bad']/failure").text == "<why> [red]"


def test_output_and_errors_stay_in_the_order_they_were_printed(plain, workspace):
    in_turn = 'for n in $(seq 500); do echo "error $n" >&2; echo "output $n"; done'
    tests = [{"name": "good", "run": in_turn}, {"name": "bad", "run": f"{in_turn}; echo why >&2; false"}]
    plain.variant(workspace, only_tests(*tests))
    checks = envforge("build", "--json").checks
    printed = [f"{stream} {n}" for n in range(1, 501) for stream in ("error", "output")]
    assert checks["test:bad"]["output"].splitlines() == [*printed, "why"]
    assert checks["test:bad"]["detail"] == "exit status 1: why"
    assert checks["test:good"]["detail"] == "output 500"


@pytest.mark.parametrize("is_repository", [True, False])
def test_tests_get_a_copy_of_what_git_does_not_ignore(plain, workspace, is_repository):
    if is_repository:
        execute("git", "init").ok()
    write(".gitignore", "data/\n.*\nenvforge.*\n")
    write("data/huge.bin", "")
    write("a folder/运行.sh", "echo ran").chmod(0o700)
    (workspace / "link").symlink_to("a folder/运行.sh")
    script = "echo $(./link) $(find . ! -type d | sort) $(grep -c ' /workspace ' /proc/mounts); rm link"
    plain.variant(workspace, only_tests({"name": "files", "run": script}))
    assert (
        envforge("build", "--json").ok().checks["test:files"]["detail"] == "ran ./a folder/运行.sh ./link 0"
    )
    assert (workspace / "link").is_symlink()


def test_the_copy_never_reaches_a_mounted_folder(plain, workspace, tmp_path):
    write("data/README", "the project's")
    dataset = write(tmp_path / "dataset/README", "the user's")
    mount = f"container: {{mounts: ['{dataset.parent}:/workspace/data']}}\n"
    plain.variant(workspace, mount + only_tests({"name": "a", "run": "cat data/README"}))
    assert envforge("build", "--json").ok().checks["test:a"]["detail"] == "the user's"
    assert dataset.read_text() == "the user's"


def test_a_pass_is_reused_until_an_input_changes(plain, workspace):
    def reused(command="build", **env):
        checks = envforge(command, "--json", env=env).checks
        return [checks[id].get("reused", False) for id in ("versions", "test:a")]

    write("input.txt", "1")
    skipped = dict.fromkeys(set(BUILT_IN_CHECKS) - {"versions"}, "not under test")
    spec = f"container: {{env: [PASSED]}}\nskip_checks: {json.dumps(skipped)}\n"
    spec += "tests: [{name: a, run: grep 1 input.txt}]\n"
    plain.variant(workspace, spec)
    assert reused() == [False, False]
    assert reused() == [True, True]
    assert reused("verify") == [False, False]
    write("input.txt", "2")
    assert reused() == [True, False]
    assert reused() == [True, False], "a failure is never reused"
    assert reused(PASSED="new") == [False, False]
    plain.variant(workspace, spec + "env: {NEW: image}\n")
    assert reused(PASSED="new") == [False, False]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_gives_130_and_removes_the_container(plain, workspace, ending):
    plain.variant(workspace, only_tests({"name": "slow", "run": "sleep 600"}))
    with Started("build") as build:
        build.wait_for("check test:slow")
        with pytest.raises(subprocess.TimeoutExpired):
            build.wait(1)
        build.send_signal(ending)
        result = build.result()
    assert (result.status, result.err) == (130, "interrupted\n")


@pytest.mark.parametrize("command", ["verify", "run"])
def test_nothing_is_run_before_a_build(workspace, command):
    write("envforge.yaml", "python: 3.11")
    result = envforge(command)
    result.fails(2, "Run `envforge build` first")
