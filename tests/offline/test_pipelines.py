"""The generated pipelines, checked by other tools. tests/engine/test_registry_cache.py runs their steps."""

import json
import os
import shlex
import sys
from pathlib import Path

import pytest
import yaml
from support.cli import REPOSITORY, TOOLS, execute, write

MATRIX = "platforms: [amd64, arm64]\nmatrix: {cuda: [none, 12.4]}\n"
ODD = "it's $HOME: #1 `x`"
CASES = [
    ("envforge.yaml", "python: 3.11", []),
    (
        "envforge.yaml",
        f"image: ghcr.io/team/ops\n{MATRIX}",
        ["--gpu-runner=gpu", "--install=git+https://example.com/e"],
    ),
    (f"{ODD}.yaml", f"image: team/ops\n{MATRIX}", [f"--install=./{ODD}", "--only=cpu*"]),
]


def judge(schema, path):
    execute(sys.executable, "-m", "check_jsonschema", f"--builtin-schema=vendor.{schema}", path).ok()


@pytest.mark.parametrize(("name", "spec", "flags"), CASES)
def test_github_and_gitlab_accept_them(cli, name, spec, flags):
    write(name, spec)
    workflow = write("workflow.yml", cli("matrix", name, "--format=github", *flags).ok().out)
    labels = write("labels.yml", "self-hosted-runner: {labels: [gpu]}")
    path = f"{TOOLS}/bin:{os.environ['PATH']}"  # with shellcheck, for the commands
    execute("actionlint", "-config-file", labels, workflow, env={"PATH": path}).ok()
    judge("github-workflows", workflow)
    pipeline = write("pipeline.yml", cli("matrix", name, "--format=gitlab", *flags).ok().out)
    judge("gitlab-ci", pipeline)
    assert yaml.safe_load(workflow.read_text())["jobs"]["build"]["steps"][-2]["env"]["SPEC"] == name
    assert yaml.safe_load(pipeline.read_text())[".envforge"]["variables"]["SPEC"] == name.replace("$", "$$")
    for file in (workflow, pipeline):
        command = shlex.split(file.read_text().splitlines()[1].removeprefix("#"))
        assert cli(*command[1:]).out == file.read_text()


def test_each_variant_gets_a_job_on_a_runner_that_suits_it(cli):
    write("envforge.yaml", MATRIX)
    jobs = json.loads(cli("matrix").ok().out)["include"]
    assert [(job["name"], job["cuda"], job["platform"]) for job in jobs] == [
        ("cpu", None, "linux/amd64"),
        ("cpu-arm64", None, "linux/arm64"),
        ("cu12.4", "12.4", "linux/amd64"),
    ]
    workflow = yaml.safe_load(cli("matrix", "--format=github", "--gpu-runner=h100").out)
    assert [
        (job["runner"], job["gpu"]) for job in workflow["jobs"]["build"]["strategy"]["matrix"]["include"]
    ] == [
        ("ubuntu-24.04", False),
        ("ubuntu-24.04-arm", False),
        ("h100", True),
    ]
    pipeline = yaml.safe_load(cli("matrix", "--format=gitlab", "--gpu-runner=h100").out)
    assert pipeline["envforge cu12.4"] == {
        "extends": ".envforge",
        "tags": ["h100"],
        "variables": {"VARIANT": "cu12.4", "HAS_GPU": "true"},
    }


def test_gitlabs_jobs_get_an_engine_and_a_runner_that_suit_them(cli):
    write("envforge.yaml", MATRIX)
    pipeline = yaml.safe_load(cli("matrix", "--format=gitlab").ok().out)
    runners = {}
    for name in ("cpu", "cpu-arm64", "cu12.4"):
        job = pipeline[f"envforge {name}"]
        assert pipeline[job["extends"]]["variables"]["DOCKER_HOST"] == "tcp://docker:2376"
        runners[name] = [job["variables"][tag.removeprefix("$")] for tag in job.get("tags", [])]
    assert runners == {
        "cpu": [],
        "cpu-arm64": ["saas-linux-small-arm64"],
        "cu12.4": ["saas-linux-medium-amd64"],
    }
    # A GPU job extends this one alone.
    assert "services" not in pipeline[".envforge"]
    assert not [name for name in pipeline[".envforge"]["variables"] if name.startswith("DOCKER_")]


@pytest.mark.parametrize(
    ("spec", "has_gpu"),
    [("cuda: 12.4\ncontainer: {gpus: none}", False), ("container: {gpus: all}", True), ("cuda: 12.4", True)],
)
def test_the_gpu_runner_gets_the_jobs_whose_container_asks_for_a_gpu(cli, spec, has_gpu):
    write("envforge.yaml", spec)
    workflow = yaml.safe_load(cli("matrix", "--format=github", "--gpu-runner=h100").ok().out)
    (job,) = workflow["jobs"]["build"]["strategy"]["matrix"]["include"]
    assert (job["gpu"], job["runner"] == "h100") == (has_gpu, has_gpu)


def test_a_source_build_gets_the_time_and_the_disk_that_it_needs(cli):
    write("envforge.yaml", "name: ops\ntorch: 2.9.1\nbuild_from_source: true")
    job = yaml.safe_load(cli("matrix", "--format=gitlab").ok().out)["envforge ops"]
    assert (job["timeout"], job["tags"]) == ("6h", ["$ENVFORGE_LARGE_RUNNER"])


def test_disk_is_freed_only_for_large_images_on_githubs_own_runners(cli):
    write("envforge.yaml", MATRIX)
    job = yaml.safe_load(cli("matrix", "--format=github").ok().out)["jobs"]["build"]
    assert [row["name"] for row in job["strategy"]["matrix"]["include"] if row.get("large")] == ["cu12.4"]
    (step,) = (step for step in job["steps"] if "rm -rf" in step.get("run", ""))
    assert step["if"] == "${{ matrix.large && runner.environment == 'github-hosted' }}"
    write("envforge.yaml", "torch: 2.9.1")
    assert "rm -rf" not in cli("matrix", "--format=github").ok().out


def commands_of(script, folder, **env):
    """Runs a job's lines with programs that only print how they were called."""
    for name in ("apk", "docker", "envforge"):
        write(folder / "bin" / name, f'#!/bin/sh\necho {name} "$@" >&2\n').chmod(0o755)
    write(folder / "bin/uname", '#!/bin/sh\necho "$MACHINE"\n').chmod(0o755)
    env |= {"PATH": f"{folder}/bin:{os.environ['PATH']}", "VENV": str(folder)}
    return execute("sh", "-ec", "\n".join(script), env=env).ok().err.splitlines()


@pytest.mark.parametrize(("machine", "has_compiler"), [("aarch64", True), ("x86_64", False)])
def test_gitlabs_arm_job_installs_a_compiler_for_pip(cli, tmp_path, machine, has_compiler):
    write("envforge.yaml", "")
    script = yaml.safe_load(cli("matrix", "--format=gitlab").out)[".envforge"]["before_script"][:1]
    installed = {word for line in commands_of(script, tmp_path, MACHINE=machine) for word in line.split()}
    assert {"git", "python3"} <= installed
    assert ({"gcc", "musl-dev", "python3-dev"} <= installed) == has_compiler


def test_a_gitlab_project_with_no_registry_builds_with_no_cache_and_no_login(cli, tmp_path):
    write("envforge.yaml", "")
    script = yaml.safe_load(cli("matrix", "--format=gitlab").out)[".envforge"]["script"]
    env = {
        "SPEC": "envforge.yaml",
        "VARIANT": "default",
        "CI_COMMIT_BRANCH": "main",
        "CI_DEFAULT_BRANCH": "main",
    }
    assert commands_of(script, tmp_path, CACHE="", REGISTRY="", REGISTRY_PASSWORD="secret", **env) == [
        "envforge build envforge.yaml --only default --locked --junit envforge-junit.xml",
        "envforge sbom envforge.yaml --only default",
    ]


def test_a_job_with_no_source_to_install_fails_and_does_not_ask_pypi(cli, tmp_path):
    write("envforge.yaml", "")
    script = yaml.safe_load(cli("matrix", "--format=gitlab").out)[".envforge"]["before_script"][-1]
    result = execute("sh", "-ec", script, env={"VENV": str(tmp_path / "venv"), "ENVFORGE_SOURCE": ""})
    assert result.status and "Set this CI variable" in result.err


@pytest.mark.parametrize(
    ("flag", "said"),
    [
        ("--install=git+https://me:secret@example.com/e", "contains credentials"),
        ("--gpu-runner=${{ secrets.X }}", "a pipeline cannot contain"),
        ("--install=a\nb", "a pipeline cannot contain"),
    ],
)
def test_what_a_pipeline_must_not_hold_is_refused(cli, flag, said):
    write("envforge.yaml", "")
    result = cli("matrix", "--format=github", flag)
    result.fails(2, said)
    assert result.out == ""


def test_our_own_workflow_is_written_from_our_own_spec(cli, monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    assert (
        cli("matrix", "--format=github", "--install=.").out
        == Path(".github/workflows/envforge.yml").read_text()
    )


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--push"], "--push needs the spec's `image`"),
        (["--push", "--no-verify"], "only images that passed"),
        (["--cache-to=a/b,mode=min"], "--cache-to takes an image's name"),
    ],
)
def test_a_push_that_cannot_work_is_refused_before_anything_is_built(cli, flags, said):
    write("envforge.yaml", "")
    result = cli("build", *flags)
    result.fails(2, said)
