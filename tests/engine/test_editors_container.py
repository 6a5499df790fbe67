"""The container that compose starts from the rendered files."""

import json

import pytest
from docker.models.containers import ContainerCollection
from docker.types import Ulimit
from support.checks import skipping_all_but
from support.cli import docker, envforge, execute, write
from support.editor import dev_containers_cli
from support.extensions import commit

COMPOSE = ("compose", *(f"--file=.devcontainer/compose{part}.yaml" for part in ("", ".local", ".image")))


def test_a_copied_folder_opens_a_container_of_its_own(plain, tmp_path):
    original, copy = tmp_path / "original", tmp_path / "copy"
    execute("cp", "-a", plain.folder, original).ok()
    envforge("render", original).ok()
    execute("cp", "-a", original, copy).ok()
    try:
        for folder in (original, copy):
            write(folder / "which", folder.name)
            execute("sh", folder / ".devcontainer/initialize.sh").ok()
            docker(*COMPOSE, "up", "--detach", "--no-recreate", "--no-build", cwd=folder)
        for folder in (original, copy):
            assert docker(*COMPOSE, "exec", "-T", "dev", "cat", "which", cwd=folder) == folder.name
    finally:
        for folder in (original, copy):
            docker(*COMPOSE, "down", "--volumes", "--timeout=0", cwd=folder)


@pytest.mark.parametrize(
    ("user", "names"), [("501:20", "dev dialout"), ("54321:54321", "dev dev"), ("0:0", "root root")]
)
def test_any_user_has_a_name_and_others_stay_free(plain, user, names):
    script = (
        'echo $(id -un) $(id -gn); getent passwd "$(id -u)" | cut -d: -f7; getent passwd 1234 || echo free'
    )
    options = ("--rm", "--pull=never", "--network=none", f"--user={user}")
    assert docker("run", *options, plain.image, "sh", "-c", script).split("\n") == [
        names,
        "/bin/bash",
        "free",
    ]


def test_a_low_limit_on_open_files_is_raised_as_far_as_the_engine_allows(plain, workspace, cli, monkeypatch):
    create = ContainerCollection.create

    def with_a_low_default(self, *arguments, **options):
        options["ulimits"] = options.get("ulimits") or [Ulimit(name="nofile", soft=1024, hard=3000)]
        return create(self, *arguments, **options)

    monkeypatch.setattr(ContainerCollection, "create", with_a_low_default)
    test = {"name": "files", "run": 'test "$(ulimit -Sn) $(ulimit -Hn)" = "3000 3000"'}
    plain.variant(workspace, f"tests: [{json.dumps(test)}]\n{skipping_all_but()}")
    assert cli("build", "--json").ok().statuses["test:files"] == "passed"
    assert envforge("run", "--", "true").status == 0
    execute("sh", ".devcontainer/initialize.sh").ok()
    try:
        assert docker(*COMPOSE, "run", "--rm", "-T", "dev", "sh", "-c", "ulimit -Sn") == "3000"
    finally:
        docker(*COMPOSE, "down", "--volumes")


def test_devcontainer_build_works_on_a_fresh_clone_after_the_documented_command(plain, workspace, tmp_path):
    plain.variant(workspace, "")
    envforge("render").ok()
    commit(workspace)
    clone = tmp_path / "clone"
    # With the modes that a checkout has, so that the layers are shared.
    execute("sh", "-c", 'git -c tar.umask=022 archive --prefix=clone/ HEAD | tar -x -C "$0"', tmp_path).ok()
    assert not (clone / ".devcontainer/compose.local.yaml").exists()
    execute("sh", ".devcontainer/initialize.sh", cwd=clone).ok()
    # What this machine needs and a teammate's would not: the stand-in base, its mirrors and its network.
    ours = json.loads(docker(*COMPOSE[:-1], "config", "--format=json"))
    build = {key: value for key, value in ours["services"]["dev"]["build"].items() if key != "context"}
    write(
        clone / "machine.json",
        json.dumps({"services": {"dev": {"build": build}}, "secrets": ours["secrets"]}),
    )
    config = json.loads((clone / ".devcontainer/devcontainer.json").read_text())
    config["dockerComposeFile"].append("../machine.json")
    write(clone / ".devcontainer/devcontainer.json", json.dumps(config))

    built = dev_containers_cli("build", "--workspace-folder", clone).ok()
    image = json.loads(built.out.splitlines()[-1])["imageName"]
    try:
        assert docker("run", "--rm", "--pull=never", "--network=none", image, "python", "-V").startswith(
            "Python 3.11"
        )
    finally:
        docker("rmi", image)
