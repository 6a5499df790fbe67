"""A matrix on one engine. Its variants spell the plain image in several ways, and so share its layers."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from support.checks import skipping_all_but
from support.cli import docker, envforge, write
from support.editor import Editor
from support.faults import Started, is_running, wait_until
from support.packages import locked

from envforge.host.machine import ready_engine
from envforge.verify import verifier
from envforge.verify.sandbox import sandbox_spec
from envforge.verify.scheduler import workers


@pytest.fixture
def matrix(plain, tmp_path, monkeypatch):
    """In a folder whose name bake would read as a template."""
    folder = tmp_path / "${a} %{b}"
    lock = (plain.folder / "envforge.lock").read_text()
    write(folder / "envforge.lock", lock)
    monkeypatch.chdir(folder)

    def spec(values, rest=""):
        write("envforge.yaml", f"name: test-matrix\npython: 3.11\nmatrix: {values}\n{rest}")
        return folder

    return spec


def statuses(variant):
    return {check["id"]: check["status"] for check in variant["checks"] if check["status"] != "skipped"}


@pytest.mark.slow
def test_a_variant_that_fails_does_not_stop_the_others(matrix, tmp_path):
    exact = locked("conda")["python"]["version"]
    folder = matrix(
        f"{{include: [{{python: {exact}}}], compiler: [gcc, gcc-14]}}",
        f"""post_install: ['! grep -F {exact} /opt/env/conda-meta/pinned']
tests: [{{name: mine, run: echo "a | b"}}]
{skipping_all_but("tools")}""",
    )
    summary, junit = tmp_path / "summary.md", tmp_path / "junit.xml"
    result = envforge("build", "--json", "--junit", junit, env={"GITHUB_STEP_SUMMARY": str(summary)})
    assert result.status == 1, result.err
    assert {name: statuses(variant) for name, variant in result.variants.items()} == {
        "gcc": {"tools": "passed", "test:mine": "passed"},
        "gcc-14": {"tools": "passed", "test:mine": "passed"},
        f"py{exact}": {"build": "failed"},
    }
    assert "build 3 variants" in result.err
    assert result.variants[f"py{exact}"]["checks"][0]["detail"].count("post_install[0]") == 1
    images = [result.variants[name]["image"] for name in ("gcc", "gcc-14")]
    assert images[1].startswith("envforge/test-matrix:gcc-14-")
    first, second = json.loads(docker("inspect", *images))
    assert first["RootFS"] == second["RootFS"]
    assert [suite.get("failures") for suite in ElementTree.parse(junit).getroot()] == ["0", "0", "1"]
    assert [row.split(" | ")[:2] for row in summary.read_text().splitlines()[4:7]] == [
        ["| gcc", "passed"],
        ["| gcc-14", "passed"],
        [f"| py{exact}", "failed"],
    ]

    again = envforge("build", "--only=gcc*").ok().out
    assert again.count("reused") == 2
    assert "2 variants: 2 passed" in again
    assert "Choose one with --only." in envforge("run", "--", "true").err
    assert envforge("run", "--only", "gcc-14", "--", "ls", "envforge.yaml").ok().out == "envforge.yaml\n"

    matrix("{compiler: [gcc]}")
    envforge("render").ok()
    envforge("clean", ".", "--old", "--yes").ok()
    assert docker("images", "--format={{.Repository}}:{{.Tag}}", "envforge/test-matrix") == images[0]
    assert not (folder / ".devcontainer/gcc-14").exists()


def test_variants_are_checked_side_by_side_and_ctrl_c_ends_them_all(matrix):
    hanging = "sleep 7654"
    isolated = "container: {compose: {network_mode: none}}"
    matrix(
        "{compiler: [gcc, gcc-14]}", f"{isolated}\ntests: [{{name: t, run: {hanging}}}]\n{skipping_all_but()}"
    )
    with Started("build") as running:
        for _ in range(min(2, workers(ready_engine()))):
            running.wait_for("check test:t ...")
        wait_until(lambda: is_running(hanging.replace(" ", "\0")))
        running.press_ctrl_c()
        assert running.result().status == 130
    assert not is_running(hanging.replace(" ", "\0"))


@pytest.mark.slow
def test_the_editor_opens_the_variant_that_is_chosen(matrix, workspace, plain, monkeypatch):
    monkeypatch.chdir(workspace)
    write("envforge.lock", (plain.folder / "envforge.lock").read_text())
    matrix("{compiler: [gcc, gcc-14]}", skipping_all_but())
    variants = envforge("build", "--json").ok().variants
    editor = Editor(workspace, "gcc-14")
    try:
        assert editor.reopen()["Config"]["Image"] == variants["gcc-14"]["image"]
        assert editor.run("ls", "envforge.yaml").ok().out == "envforge.yaml\n"
    finally:
        editor.close()


@pytest.mark.slow
def test_a_variant_whose_container_is_refused_is_in_the_report_beside_the_others(matrix, cli, monkeypatch):
    def with_unknown_runtime(service, *rest, **named):
        spec = sandbox_spec(service, *rest, **named)
        return replace(spec, options={"runtime": "no-such"}) if "gcc-14" in service.project else spec

    monkeypatch.setattr(verifier, "sandbox_spec", with_unknown_runtime)
    matrix("{compiler: [gcc, gcc-14]}", skipping_all_but("tools"))
    variants = cli("build", "--json").variants
    assert list(map(statuses, variants.values())) == [{"tools": "passed"}, {"verify": "failed"}]
    assert "no-such" in variants["gcc-14"]["checks"][0]["detail"]


def test_a_builder_that_does_not_exist_is_named(matrix):
    matrix("{compiler: [gcc]}")
    result = envforge("build", "--builder=no-such")
    result.fails(2)
    assert result.err.startswith("buildx has no builder `no-such`")
