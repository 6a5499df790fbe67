"""What build, verify and clean decide, whatever the engine is."""

from dataclasses import replace
from pathlib import Path

import pytest
from support.cli import snapshot, write
from support.fake_engine import BASE, fake_engine

from envforge.engine.model import CommandResult
from envforge.render.compose_overrides import last_verified
from envforge.verify.sandbox import check_labels, new_name

FAILED = CommandResult(1, "broken")
PLAIN = "name: ops\npython: 3.11\n"
PUSHED = f"{PLAIN}image: registry.example.com/team/ops\n"
MATRIX = f"{PLAIN}matrix: {{compiler: [gcc, clang]}}\n"


@pytest.fixture
def engine(rendered, monkeypatch, tmp_path):
    engine = fake_engine()
    monkeypatch.setattr("envforge.engine.docker.connection.connect", lambda: engine)
    monkeypatch.setenv("ENVFORGE_STAND_IN", BASE)
    monkeypatch.setenv("ENVFORGE_STATE", str(tmp_path / "state"))
    return engine


@pytest.fixture
def build(cli, engine):
    def run(spec=PLAIN, *flags):
        write("envforge.yaml", spec)
        return cli("build", "--json", *flags)

    return run


def editors_image():
    return Path(".devcontainer/compose.image.yaml").read_text()


def test_a_second_build_builds_nothing_and_starts_no_container(build, engine):
    image = build().ok().environment["image"]
    assert image in editors_image()
    started = len(engine.runner.started)
    again = build().ok()
    assert [target.tag for target in engine.own_builder.built] == [image]
    assert len(engine.runner.started) == started
    assert again.checks["tools"]["reused"]


def test_verify_reuses_no_pass(build, cli, engine):
    build().ok()
    engine.runner.results["checks.tools"] = FAILED
    assert cli("verify", "--json").statuses["tools"] == "failed"
    assert "image" not in editors_image()


def test_built_in_checks_run_offline_as_a_user_that_no_image_has(build, engine):
    build().ok()
    assert {(spec.network, spec.user) for spec in engine.runner.started} == {("none", "4242:4242")}
    assert engine.runner.existing == {}


def test_an_image_that_fails_leaves_the_earlier_one_to_the_editor(build, engine):
    earlier = build().ok().environment["image"]
    engine.runner.results["checks.tools"] = FAILED
    build(f"{PLAIN}env: {{A: b}}").fails(1, f"{earlier} stays the verified image")
    assert earlier in editors_image()


def test_a_users_test_runs_again_only_after_an_edit(build, engine):
    spec = f"{PLAIN}tests: [{{name: t, run: python test.py}}]"
    write("test.py", "1")
    build(spec).ok()
    assert "workspace/test.py" in engine.runner.copied
    assert build(spec).ok().checks["test:t"]["reused"]
    write("test.py", "2")
    assert "reused" not in build(spec).ok().checks["test:t"]


def test_a_users_failing_test_leaves_the_image_verified(build, engine):
    engine.runner.results["test.py"] = FAILED
    result = build(f"{PLAIN}tests: [{{name: t, run: python test.py}}]").fails(1)
    assert result.environment["image"] in editors_image()


def test_after_a_timeout_the_stacks_are_shown_and_the_next_check_gets_a_new_container(build, engine):
    engine.runner.results = {
        "checks.tools": CommandResult(None, "so far"),
        "--kill-after": CommandResult(0, "in wait"),
    }
    checks = build().fails(1).checks
    assert checks["tools"]["detail"].startswith("timed out after")
    assert checks["tools"]["output"] == "so far\nin wait"
    assert checks["versions"]["status"] == "passed"
    assert len(engine.runner.started) == 2


def test_a_variant_that_does_not_build_stops_no_other(build, engine):
    engine.own_builder.failing["gcc"] = "ImportError: libGL.so.1: cannot open shared object file"
    variants = build(MATRIX).fails(1).variants
    assert variants["gcc"]["checks"][0]["explanations"][0]["id"] == "no-libgl"
    assert "failed" not in {check["status"] for check in variants["clang"]["checks"]}


def test_a_full_disk_is_the_machines_fault(build, engine):
    engine.own_builder.failing["ops"] = "write /x: no space left on device"
    build().fails(3, "the engine's disk filled up at: a step")


def test_a_lost_engine_ends_a_whole_matrix(build, engine, monkeypatch):
    engine.own_builder.failing["gcc"] = "EOF"
    monkeypatch.setattr("envforge.engine.docker.connection.connect", lambda: replace(engine, answers=False))
    build(MATRIX).fails(3, "the container engine stopped answering")


def test_only_an_image_that_passed_is_pushed(build, engine):
    engine.runner.results["checks.tools"] = FAILED
    build(PUSHED, "--push").fails(1)
    assert engine.images.registry == {}
    engine.runner.results.clear()
    image = build(PUSHED, "--push").ok().environment["image"]
    assert engine.images.registry[image] == engine.images.find(image).id


def test_a_push_that_fails_is_in_the_report_beside_the_checks(build, engine):
    engine.images.refuses_pushes = True
    statuses = build(PUSHED, "--push").fails(1).statuses
    assert (statuses["tools"], statuses["push"]) == ("passed", "failed")


def test_a_build_removes_its_own_leftover_containers_and_no_others(build, engine, workspace, tmp_path):
    ours, others = new_name(), new_name()
    engine.runner.add(ours, check_labels(workspace))
    engine.runner.add(others, check_labels(tmp_path / "other"))
    assert f"removed the container {ours}" in build().ok().err
    assert list(engine.runner.existing) == [others]


def test_clean_old_keeps_the_current_image_and_one_that_a_container_uses(build, cli, engine):
    unused, used, current = (build(f"{PLAIN}env: {{A: {word}}}").ok().environment["image"] for word in "abc")
    engine.runner.add("mine", {}, uses=[engine.images.find(used).id])
    assert f"remove the image {unused}" in cli("clean", "--old", "--yes").ok().out
    assert set(engine.images.by_tag) == {BASE, used, current}
    engine.runner.remove("mine")
    cli("clean", "--yes").ok()
    assert set(engine.images.by_tag) == {BASE}


def test_verify_runs_only_the_named_checks_and_they_cannot_pass_an_image(build, cli, engine, workspace):
    build(f"{PLAIN}tests: [{{name: 'a[0]', run: 'true'}}]", "--no-verify").ok()
    result = cli("verify", "--json", "--check", "debug:*python", "--check", "test:a[0]").ok()
    assert list(result.statuses) == ["debug:python", "debug:gdb-python", "test:a[0]"]
    assert last_verified(workspace / ".devcontainer") is None
    cli("verify", "--check", "tool").fails(2, "this spec has no check `tool`", "tools")
    cli("verify", "--check", "tools", "--require-gpu").fails(2, "Add --check gpu.")


def test_a_package_that_breaks_a_check_is_taken_out_again(build, cli, engine, workspace):
    build(PLAIN).ok()
    before = snapshot(workspace)
    engine.runner.results["checks.tools"] = FAILED
    cli("add", "--apt", "tree").fails(1, "nothing was added")
    assert snapshot(workspace) == before
    del engine.runner.results["checks.tools"]
    cli("add", "--apt", "tree").ok()
    assert "tree" in (workspace / "envforge.yaml").read_text()
