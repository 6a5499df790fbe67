import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.checks import skipping_all_but
from support.cli import ENVFORGE, docker, envforge, execute, snapshot, write
from support.packages import NOTHING_LISTENS, PASSWORD, make_wheel, publish, serving

from envforge.engine.discovery import connect
from envforge.host.conda_channels import conda_channel
from envforge.host.settings import load_settings

PACKAGES = "conda list --export --no-pip; pip freeze --all"


def labels(image):
    return json.loads(docker("inspect", "--format={{json .Config.Labels}}", image))


def test_progress_is_plain_lines_in_a_log(plain):
    assert re.search(r"^check tools: passed in \d+\.\d s$", plain.result.err, re.MULTILINE)
    assert not re.search(r"[\x1b\r]", plain.result.err)


@pytest.mark.slow
def test_progress_is_live_on_a_terminal(plain, workspace):
    plain.variant(workspace, f"post_install: 'echo seen$((6*7)); sleep 1 # {os.getpid()}'\n")
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "COLUMNS": "160"}
    with subprocess.Popen(
        [*ENVFORGE, "build", "--no-verify"], stdout=theirs, stderr=theirs, env=env
    ) as process:
        os.close(theirs)
        shown = b""
        with pytest.raises(OSError, match="Input/output"):
            while True:
                shown += os.read(ours, 4096)
    assert process.returncode == 0
    assert b"seen42" in shown
    assert b"\x1b[2K" in shown
    assert b"check tools" not in shown


def test_a_failed_step_is_named_with_its_last_lines_and_the_log(plain, workspace):
    plain.variant(workspace, "post_install: [echo first, 'seq 1000 1100; exit 9']\n")
    result = envforge("build")
    message = result.err[result.err.index("the build failed") :]
    assert result.status == 1
    assert message.startswith("the build failed at: post_install[1]: seq 1000 1100; exit 9\n")
    assert "| 1100\n" in message
    assert "| 1001\n" not in message
    assert " 1001\n" in Path(message.rpartition("The full log is ")[2].strip()).read_text()


@pytest.mark.parametrize("flags", [[], pytest.param(["--no-cache"], marks=pytest.mark.slow)], ids=str)
def test_plain_buildx_gives_the_same_packages_and_hadolint_agrees(plain, flags):
    settings, folder = load_settings(), plain.folder / ".devcontainer"
    variables = "".join(f"{name}='{value}'\n" for name, value in settings.client_variables("").items())
    docker(
        *("buildx", "build", *flags, "--load", "--tag=envforge/test-by-hand:1", folder),
        *(f"--network={settings.network}", f"--build-arg=BASE={settings.stand_in}"),
        *("--secret=id=machine,env=MACHINE", f"--secret=id=ca-bundle,src={settings.ca_bundle}"),
        env={"MACHINE": variables},
    )
    ours, by_hand = (
        docker("run", "--rm", "--pull=never", "--network=none", image, "sh", "-ec", PACKAGES)
        for image in (plain.image, "envforge/test-by-hand:1")
    )
    assert "debugpy==" in ours
    assert by_hand == ours
    execute(Path(sys.executable).with_name("hadolint"), folder / "Dockerfile").ok()


@pytest.mark.slow
def test_machine_settings_are_used_and_reach_no_file_layer_or_log(plain, workspace, tmp_path):
    www, settings = tmp_path / "www", load_settings()
    publish(www, "torch", "2.13.0+cpu")
    make_wheel(tmp_path / "wheels", "envforge-test-a", f"1.{os.getpid()}")
    real_channels = conda_channel("conda-forge", settings).base_url.rstrip("/").rpartition("/")[0]
    spec = "torch: 2.13.0\npackages: {conda: [jq], pip: [envforge-test-a]}\n"
    plain.variant(workspace, spec + "post_install: echo at $ENVFORGE_TORCH_INDEX\n")
    with serving(www, has_password=True) as index, serving(www, redirect=real_channels) as mirror:
        machine = {
            "TORCH_INDEX": index.url,
            "CONDA_MIRROR": mirror.url,
            "WHEEL_FOLDERS": str(tmp_path / "wheels"),
        }
        env = {f"ENVFORGE_{key}": value for key, value in {**machine, "NETWORK": "host"}.items()}
        result = envforge("build", "--no-verify", "--json", env=env).ok()
    assert any("/conda-forge/" in path for path in mirror.paths)
    image = result.environment["image"]
    search = f"! grep -rlE '{PASSWORD}|{mirror.url}' /opt /etc /home /root"
    docker(
        "run",
        "--rm",
        "--pull=never",
        "--network=none",
        image,
        "python",
        "-c",
        "import torch, envforge_test_a",
    )
    docker("run", "--rm", "--pull=never", "--network=none", "--user=0", image, "sh", "-ec", search)
    logs = [path.read_text() for path in Path(os.environ["ENVFORGE_STATE"]).rglob("build.log")]
    assert any("at http://***@127.0.0.1" in log for log in logs)
    shown = [*logs, result.err, docker("history", "--no-trunc", image), docker("inspect", image)]
    assert not any(PASSWORD in text for text in [*shown, *map(bytes.decode, snapshot(workspace).values())])


@pytest.mark.slow
def test_a_wheel_that_is_not_the_locked_one_is_never_used(plain, workspace, tmp_path):
    env = {"ENVFORGE_WHEEL_FOLDERS": str(tmp_path), "ENVFORGE_TORCH_INDEX": NOTHING_LISTENS}
    make_wheel(tmp_path, "torch", "2.13.0+cpu")
    envforge("lock", plain.variant(workspace, "torch: 2.13.0\n"), env=env).ok()
    wheel = make_wheel(tmp_path, "torch", "2.13.0+cpu", code="# another")
    result = envforge("build", env=env)
    result.fails(3, "its hash differs")
    wheel.unlink()
    result = envforge("build", env=env)
    result.fails(3, "is not in your wheel folders")


@pytest.mark.parametrize("package", [pytest.param("jq", marks=pytest.mark.slow), "six"])
def test_the_build_checks_the_locks_hashes(plain, workspace, package):
    envforge("lock", plain.variant(workspace, "packages: {conda: [jq], pip: [six]}\n")).ok()
    lock = workspace / "envforge.lock"
    write(lock, re.sub(rf"(name: {package},.*sha256: ).*", rf"\1{'a' * 64}}}", lock.read_text()))
    for _ in ("first", "again, with what the first left in the cache"):
        result = envforge("build", "--no-verify")
        result.fails(1)
        assert "hash mismatch" in result.err.lower()
        assert "is not the file that the lock names" in result.err
        assert "Traceback" not in result.err


def test_a_named_base_is_used_as_it_is_here_and_never_stood_in_for(plain, workspace):
    plain.variant(workspace, "base: envforge/test-bookworm:1\n")
    missing = envforge("build")
    missing.fails(3, "envforge/test-bookworm:1 is not on this machine")
    docker("tag", load_settings().stand_in, "envforge/test-bookworm:1")
    image = envforge("build", "--no-verify", "--json").ok().environment["image"]
    assert labels(image)["org.opencontainers.image.base.name"] == "envforge/test-bookworm:1"
    assert labels(plain.image)["org.opencontainers.image.base.name"] == load_settings().stand_in


def test_a_machine_without_a_base_is_told_to_run_setup(plain):
    result = envforge("build", plain.folder, env={"ENVFORGE_STAND_IN": "envforge/test-gone:1"})
    result.fails(3, "envforge setup")


def test_the_editors_compose_files_use_the_verified_image_while_it_fits(plain, workspace):
    def service():
        execute(*content["initializeCommand"]).ok()
        files = [f"--file=.devcontainer/{name}" for name in content["dockerComposeFile"]]
        return json.loads(docker("compose", *files, "config", "--format=json"))["services"][
            content["service"]
        ]

    plain.variant(workspace, skipping_all_but("tools"))
    envforge("build").ok()
    content = json.loads(Path(".devcontainer/devcontainer.json").read_text())
    assert service()["image"] == plain.image
    assert "build" not in service()
    envforge("render", plain.variant(workspace, "env: {A: b}\n")).ok()
    assert service()["build"]["args"] == {"BASE": load_settings().stand_in}
    for name in ("compose.local.yaml", "compose.image.yaml"):
        Path(".devcontainer", name).unlink()
    assert service()["user"] == connect().container_user
    assert "image" not in service()
    envforge("render").ok()  # what the script wrote is not taken for an edit
