"""Two engines and a registry: what one builds, the other gets from the cache."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml
from support.checks import skipping_all_but, statuses
from support.cli import REPOSITORY, docker, envforge, execute, write
from support.editor import Editor
from support.own_engine import own_engine
from support.packages import NOTHING_LISTENS, sha256
from support.registry import PASSWORD, USER, registry, remote_builder

from envforge.host.settings import load_settings

pytestmark = pytest.mark.slow
NO_INDEXES = dict.fromkeys(
    ("ENVFORGE_CONDA_MIRROR", "ENVFORGE_PIP_INDEX", "ENVFORGE_APT_MIRROR"), NOTHING_LISTENS
)


@pytest.fixture
def hub(workspace):
    with registry() as running:
        yield running
    envforge("clean", workspace, "--yes").ok()


@pytest.fixture
def second(workspace):
    """It has the same base, and nothing else; and it cannot see the workspace."""
    with own_engine(online=True, containerd_store=True, blind_to=workspace) as engine:
        engine.copy_in(load_settings().stand_in)
        assert not any(Path(f"/proc/{engine.daemon.pid}/root{workspace}").iterdir())
        yield engine


def git(*arguments):
    return execute("git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments).ok().out.strip()


def all_came_from_the_cache(result):
    cached, total = re.search(r"(\d+) of (\d+) commands came from the cache", result.err).groups()
    return cached == total != "0"


def test_a_matrix_is_built_verified_and_pushed_and_a_second_engine_builds_nothing(reclaimed, hub, second):
    image = f"{hub.host}/ops"
    write(
        "envforge.yaml",
        f"""name: test-fleet
image: {image}
tests: [{{name: sees-the-files, run: test -f envforge.yaml}}]
matrix:
  python: [3.11, 3.12]
  torch: [{{version: 2.9.1, from: conda-forge}}]
  paddle: [3.3.1]
""",
    )
    built = envforge("build", "--json", "--push", f"--cache-to={image}", timeout=3600).ok().variants
    assert len(built) == 4
    for name, variant in built.items():
        expected = {**statuses(variant["framework"]["name"]), "test:sees-the-files": "passed"}
        assert {check["id"]: check["status"] for check in variant["checks"]} == expected
        assert hub.digest("ops", name) == variant["pushed"]["digest"]
    print(
        envforge("build").ok().out, *(json.dumps(variant["pushed"]) for variant in built.values()), sep="\n"
    )

    there = {**second.env, **NO_INDEXES}
    cached = envforge("build", "--locked", "--no-verify", f"--cache-from={image}", env=there).ok()
    print(cached.err, cached.out)
    assert all_came_from_the_cache(cached)
    verified = envforge("verify", "--json", "--only=py3.12-paddle*", env=there).ok()
    assert verified.statuses == {
        **statuses("paddle"),
        "test:sees-the-files": "passed",
        "workspace": "skipped",
    }


def test_only_what_passed_is_pushed_with_its_labels_and_a_teammate_opens_it(
    plain, workspace, hub, second, tmp_path
):
    image = f"{hub.host}/ops"
    shutil.copy(plain.folder / "envforge.lock", workspace)
    exact = plain.run("python", "-V").out.split()[1]
    only_one_passes = f"tests: [{{name: t, run: '! grep -F {exact} /opt/env/conda-meta/pinned'}}]"
    spec = f"name: test-fleet\nimage: {image}\nmatrix: {{python: [3.11, {exact}]}}\n{only_one_passes}\n"
    write("envforge.yaml", spec + skipping_all_but())
    envforge("render").ok()
    git("init")
    git("remote", "add", "origin", "https://me:token@example.com/team/ops.git")
    git("add", ".")
    git("commit", "--message=first")
    result = envforge("build", "--push")
    assert (result.status, result.out.count("pushed ")) == (1, 1), result.out + result.err
    assert f"@{hub.digest('ops', 'py3.11')}\n" in result.out
    assert [tag for tag in hub.tags("ops") if exact in tag] == []

    git("commit", "--allow-empty", "--message=second")
    assert envforge("build", "--push", "--only=py3.11", "--json").ok().checks["test:t"]["reused"]
    labels = {
        key.removeprefix("org.opencontainers.image."): text
        for key, text in hub.labels("ops", "py3.11").items()
    }
    assert (
        labels.items()
        >= {
            "source": "https://example.com/team/ops",
            "revision": git("rev-parse", "HEAD"),
            "base.name": load_settings().stand_in,
            "dev.envforge.lock": f"sha256:{sha256(workspace / 'envforge.lock')}",
        }.items()
    )

    git("clone", ".", tmp_path / "theirs")
    folder = tmp_path / "theirs/.devcontainer/py3.11"
    execute("sh", folder / "initialize.sh", env=second.env).ok()
    assert second.docker("images", "--quiet", image) == ""  # `registry: none` holds
    with (folder / "compose.local.yaml").open("a") as override:
        override.write("    network_mode: host\n")  # that engine has no bridge
    # The editor runs this too, but would go on to pull the base if the pushed image were not chosen.
    may_pull = {**second.env, "ENVFORGE_REGISTRY": "default"}
    execute("sh", folder / "initialize.sh", env=may_pull).ok()
    assert "py3.11-files-" in (folder / "compose.image.yaml").read_text()
    editor = Editor(tmp_path / "theirs", "py3.11", may_pull)
    try:
        assert editor.reopen()["Config"]["Image"].startswith(f"{image}:py3.11-files-")
        assert editor.run("python", "-V").ok().out.split()[1] == exact
    finally:
        editor.close()


def test_a_pulled_base_whose_layer_the_engine_had_in_another_compression_is_built_on(hub, second):
    base = f"{hub.host}/debian:12-slim"
    docker("tag", load_settings().stand_in, base)
    docker("push", base)
    docker("rmi", base)
    write("envforge.yaml", f"name: test-fleet\nbase: {base}\n{skipping_all_but('tools')}")
    result = envforge("build", "--json", env={**second.env, "ENVFORGE_REGISTRY": "default"}).ok()
    assert f"pull {base}" in result.err
    assert result.statuses["tools"] == "passed"


def test_a_remote_builder_gets_the_base_and_leaves_a_cache_that_it_reads_back(plain, hub, second):
    cache = f"{hub.host}/cache"
    shutil.copy(plain.folder / "envforge.lock", Path.cwd())
    write(
        "envforge.yaml", f"name: test-fleet\nmatrix: {{compiler: [gcc, gcc-14]}}\n{skipping_all_but('tools')}"
    )
    second.docker("rmi", load_settings().stand_in)
    with remote_builder(second, "far") as env:
        built = envforge("build", "--json", "--builder=far", f"--cache-to={cache}", env=env).ok().variants
        assert {variant["checks"][0]["status"] for variant in built.values()} == {"passed"}
        assert hub.tags("cache") == {"cache-gcc", "cache-gcc-14"}
        docker("rmi", *(variant["image"] for variant in built.values()))
        second.docker("builder", "prune", "--all", "--force")
        flags = ("--no-verify", "--only=gcc", "--builder=far", f"--cache-from={cache}")
        assert all_came_from_the_cache(envforge("build", *flags, env={**env, **NO_INDEXES}).ok())


def github_job(text, *, on_default_branch, temporary):
    """Its commands, each with its variables."""
    job = yaml.safe_load(text)["jobs"]["build"]
    row = job["strategy"]["matrix"]["include"][0]
    known = {
        **{f"matrix.{key}": json.dumps(value).strip('"') for key, value in row.items()},
        **{"runner.temp": str(temporary), "vars.ENVFORGE_SOURCE": str(REPOSITORY)},
        **{"secrets.REGISTRY_USER": USER, "secrets.REGISTRY_PASSWORD": PASSWORD},
        "github.ref": json.dumps(on_default_branch),  # it stands for the whole comparison
    }
    for step in (step for step in job["steps"] if "run" in step):
        env = {k: re.sub(r"\$\{\{ (\S+).* \}\}", lambda m: known[m[1]], v) for k, v in step["env"].items()}
        yield ("bash", "-ec", step["run"]), env


def gitlab_job(text, *, on_default_branch, temporary):
    shared, _dind, job = yaml.safe_load(text).values()
    env = dict(shared["variables"])
    env |= {"CI_COMMIT_BRANCH": "main" if on_default_branch else "topic", "CI_DEFAULT_BRANCH": "main"}
    env |= {"CI_REGISTRY": env["REGISTRY"], "CI_REGISTRY_USER": USER, "CI_REGISTRY_PASSWORD": PASSWORD}
    env |= {"ENVFORGE_SOURCE": str(REPOSITORY), "TMPDIR": str(temporary), **job["variables"]}
    yield ("sh", "-ec", "\n".join(shared["before_script"] + shared["script"])), env


@pytest.mark.parametrize(("service", "job"), [("github", github_job), ("gitlab", gitlab_job)])
def test_a_jobs_own_commands_build_verify_and_push_from_the_default_branch(
    plain, workspace, tmp_path, service, job
):
    with registry(has_password=True) as hub:
        keys = f"name: test-fleet\nimage: {hub.host}/ops\nmatrix: {{python: [3.11]}}\n"
        spec = write("my env/envforge.yaml", keys + skipping_all_but("tools"))
        shutil.copy(plain.folder / "envforge.lock", spec.parent)
        envforge("lock", spec).ok()
        text = envforge("matrix", spec, f"--format={service}").ok().out
        for on_default_branch in (False, True):
            for command, env in job(text, on_default_branch=on_default_branch, temporary=tmp_path):
                execute(
                    *command, env={**env, "DOCKER_CONFIG": str(tmp_path / "docker"), "PYTHONPATH": ""}
                ).ok()
            assert ({"py3.11", "cache-py3.11"} <= hub.tags("ops")) == on_default_branch
            assert 'name="tools"' in Path("envforge-junit.xml").read_text()
            assert json.loads(Path("envforge-sbom.json").read_text())["bomFormat"] == "CycloneDX"
            Path("envforge-junit.xml").unlink()
        refused = envforge("build", spec, "--push", "--json")
        assert (refused.status, refused.statuses["tools"], refused.statuses["push"]) == (
            1,
            "passed",
            "failed",
        )
        assert "docker login" in refused.checks["push"]["output"]
    envforge("clean", spec, "--yes").ok()
