"""A pass is for the image and the files that were really tested, and a report holds no secret."""

import contextlib
import json
import os
from dataclasses import replace
from pathlib import Path

import pytest
from support.accounts import USER, as_ordinary_user, users_folder
from support.checks import skipping_all_but
from support.cli import docker, envforge, write
from support.extensions import setuptools_project
from support.faults import Started
from support.locks import in_format_1, lose

from envforge.build.local_sources import LocalSources
from envforge.host.machine import ready_engine


def only_tests(**commands):
    tests = [{"name": name, "run": run} for name, run in commands.items()]
    return f"tests: {json.dumps(tests)}\n{skipping_all_but()}"


@pytest.mark.slow
def test_verify_fails_while_an_extensions_source_is_not_the_images(plain, workspace):
    setuptools_project(workspace / "ops", "myop")
    plain.variant(workspace, "extensions: [./ops]\n" + skipping_all_but())
    envforge("build").ok()
    verified = Path(".devcontainer/compose.image.yaml").read_text()
    write("train.py", "# no part of the extension")
    envforge("verify").ok()

    source = next(Path("ops").rglob("*.cpp"))
    built = source.read_text()
    write(source, built + "a syntax error")
    result = envforge("verify", "--json")
    assert (result.status, result.statuses) == (1, {"local-source": "failed"})
    assert result.checks["local-source"]["detail"].endswith("run `envforge build`")
    assert Path(".devcontainer/compose.image.yaml").read_text() == verified
    envforge("run", "--", "true").ok()

    write(source, built)
    assert envforge("verify", "--json").ok().statuses["import:myop"] == "passed"


def test_no_image_is_built_from_other_files_than_its_tag_names(plain, workspace, cli, monkeypatch):
    setuptools_project(workspace / "ops", "myop")
    plain.variant(workspace, "extensions: [./ops]\n")
    write("ops/notes", str(workspace))  # so that no other test has built this image
    stage = LocalSources.stage

    def stage_after_an_edit(sources, folder):
        write("ops/notes", "edited")
        return stage(sources, folder)

    monkeypatch.setattr(LocalSources, "stage", stage_after_an_edit)
    result = cli("build", "--no-verify")
    result.fails(3, "changed while it was copied")


@pytest.mark.slow
def test_an_edit_during_the_run_gets_no_pass_for_the_files_before_it(plain, workspace):
    plain.variant(workspace, only_tests(slow="sleep 2", t="grep good f"))
    write("f", "broken")
    with Started("build", "--json") as build:
        build.wait_for("check test:slow")
        write("f", "good")
        assert build.result().statuses["test:t"] == "failed"
    assert envforge("build", "--json").statuses["test:t"] == "passed"
    write("f", "broken")
    assert envforge("build", "--json").statuses["test:t"] == "failed"


@contextlib.contextmanager
def as_a_user_of_the_engine():
    """In this process, because another account may be unable to start root's Python."""
    with contextlib.ExitStack() as stack:
        if os.geteuid() == 0:
            address = docker("context", "inspect", "--format={{.Endpoints.docker.Host}}")
            stack.callback(os.setgroups, os.getgroups())
            os.setgroups([Path(address.removeprefix("unix://")).stat().st_gid])
        stack.enter_context(as_ordinary_user())
        yield


@pytest.mark.slow
def test_an_unreadable_folder_or_file_is_an_error_and_no_pass(plain, workspace, cli, monkeypatch):
    tests = "tests: [{name: all, run: find . -name 'test_*.sh' | xargs -rn1 sh}]\n"
    plain.variant(workspace, tests + skipping_all_but("workspace"))
    cli("build").ok()  # which also imports all that is needed, while that can be read
    files = {name: Path(name).read_text() for name in ("envforge.yaml", "envforge.lock")}
    with users_folder() as home, as_a_user_of_the_engine():
        if os.geteuid() == USER:
            monkeypatch.setenv("HOME", str(home))
        monkeypatch.setenv("ENVFORGE_STATE", str(home / "state"))
        for name, text in files.items():
            write(home / "project" / name, text)
        failing = write(home / "project/tests/private/test_b.sh", "false")
        monkeypatch.chdir(home / "project")
        result = cli("build", "--json")
        assert result.status == 1, result.err
        assert (result.statuses["workspace"], result.statuses["test:all"]) == ("passed", "failed")
        for command, closed in (("build", failing), ("build", failing.parent), ("verify", failing.parent)):
            closed.chmod(0)
            result = cli(command)
            result.fails(3, f"cannot copy {closed}")


@pytest.mark.slow
def test_a_breakpoint_past_the_end_of_a_python_file_fails(plain, workspace):
    write("a.py", "a = 1\nprint(a)")
    entries = [{"name": str(line), "program": "a.py", "break_at": f"a.py:{line}"} for line in (2, 3)]
    plain.variant(workspace, f"launch: {json.dumps(entries)}\n{skipping_all_but()}")
    checks = envforge("build", "--json").checks
    assert (checks["launch:2"]["status"], checks["launch:3"]["status"]) == ("passed", "failed")
    assert checks["launch:3"]["detail"] == "there is no line a.py:3: the file ends at line 2"


@pytest.mark.slow
def test_what_needs_gdb_is_skipped_under_emulation(plain, workspace, cli, monkeypatch):
    """The engine is the real one, but for the processor that it reports."""
    monkeypatch.setattr("envforge.commands.host.ready_engine", lambda: replace(ready_engine(), machine="z80"))
    write("a.py", "print(1)\n")
    entries = [{"name": name, "program": "a.py", "debugger": name} for name in ("python", "gdb", "mixed")]
    entries.append({"name": "attach", "attach": True, "debugger": "python"})
    built_in = [f"debug:{kind}" for kind in ("gdb-python", "mixed", "binary", "attach")]
    plain.variant(workspace, f"launch: {json.dumps(entries)}\n{skipping_all_but('debug:python', *built_in)}")
    result = cli("build", "--json").ok()
    why = "gdb cannot trace a program while linux/amd64 is emulated on this z80 engine"
    skipped = [
        id for id, check in result.checks.items() if (check["status"], check["detail"]) == ("skipped", why)
    ]
    assert skipped == [*built_in, "launch:gdb", "launch:mixed", "launch:attach"]
    assert (result.statuses["debug:python"], result.statuses["launch:python"]) == ("passed", "passed")


@pytest.mark.slow
def test_the_checks_ignore_the_settings_of_testcontainers(plain, workspace, tmp_path):
    plain.variant(workspace, only_tests(a="true"))
    envforge("build", "--no-verify").ok()
    write(tmp_path / "home/.testcontainers.properties", f"tc.host=unix://{tmp_path}/no-engine.sock\n")
    env = {
        "HOME": str(tmp_path / "home"),
        "DOCKER_CONFIG": os.environ.get("DOCKER_CONFIG", str(Path.home() / ".docker")),
        "DOCKER_AUTH_CONFIG": json.dumps({"auths": {"127.0.0.1:1": {}}}),
    }
    result = envforge("verify", "--json", env=env).ok()
    assert result.statuses["test:a"] == "passed"
    assert "DOCKER_AUTH_CONFIG" not in result.err


def test_a_secret_that_a_test_prints_reaches_no_report(plain, workspace, tmp_path):
    tests = only_tests(
        good="echo $MY_TOKEN $MY_COLOUR",
        long="printf '%190s' x | tr ' ' x; echo $MY_TOKEN",
        bad='echo "$DB_PASSWORD"; echo $MY_TOKEN; false',
    )
    plain.variant(workspace, f"container: {{env: [MY_TOKEN, DB_PASSWORD, MY_COLOUR]}}\n{tests}")
    summary, junit = tmp_path / "summary.md", tmp_path / "junit.xml"
    env = {
        "MY_TOKEN": "made-up-0123456789",
        "DB_PASSWORD": "made-up-first\nmade-up-second",
        "MY_COLOUR": "crimson",
    }
    result = envforge("build", "--json", "--junit", junit, env=env | {"GITHUB_STEP_SUMMARY": str(summary)})
    assert result.checks["test:good"]["detail"] == "*** crimson"
    for text in (result.out + result.err, summary.read_text(), junit.read_text()):
        assert "test:bad" in text
        assert "made-up" not in text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("packages", "lost", "fault"),
    [
        ("pip: [python-dateutil==2.8.2]", "six", "requires six, which is not installed"),
        ("conda: [jq]", "oniguruma", "jq needs oniguruma, and cannot load libonig"),
    ],
    ids=["pip", "conda"],
)
def test_a_dependency_that_a_lock_has_lost_is_found_and_recovered(plain, workspace, packages, lost, fault):
    plain.variant(workspace, f"packages: {{{packages}}}\n{skipping_all_but('versions')}")
    envforge("lock").ok()
    lock = Path("envforge.lock")
    sound = lock.read_text()
    lose(lost)
    for command in (["verify"], ["build", "--locked"]):
        result = envforge(*command)
        result.fails(2, "envforge.lock is damaged")
    envforge("lock").ok()
    assert lock.read_text() == sound

    write(lock, in_format_1(sound))
    lose(lost)
    check = envforge("build", "--json").checks["versions"]
    assert check["status"] == "failed", check
    assert fault in check["detail"], check
    assert check["detail"].endswith("or run `envforge lock --upgrade`.")
    envforge("lock", "--upgrade").ok()
    assert f"{{name: {lost}," in lock.read_text()
