"""`setup` for real, in a mount namespace that looks like a machine with no engine. It needs root."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.cli import ENVFORGE, docker, envforge, execute, write

from envforge.setup.stand_in import IMAGE

NEW_MACHINE = """
awk '$2 ~ "^/(run|var/lib)/envforge/" {print $2}' /proc/self/mounts | xargs -r umount --lazy
mkdir -p "$0/lib/apt" "$0/lib/dpkg"
mount --bind /var/lib/apt "$0/lib/apt"
mount --bind /var/lib/dpkg "$0/lib/dpkg"
mount --rbind "$0/lib" /var/lib
resolver=$(readlink -f /etc/resolv.conf)
cp "$resolver" "$0/resolv.conf"
mount -t tmpfs none /run
[ -e "$resolver" ] || install -D "$0/resolv.conf" "$resolver"
[ ! -d /usr/local/lib/docker ] || mount -t tmpfs none /usr/local/lib/docker
echo ready
read -r _
"""


@pytest.fixture
def machine(tmp_path):
    if os.geteuid() != 0 and not os.environ.get("CI"):
        pytest.skip("only root can install an engine")
    command = ["unshare", "--mount", "sh", "-ec", NEW_MACHINE, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        assert holder.stdout.readline() == "ready\n"

        def inside(*command):
            env = {"ENVFORGE_CONFIG": str(tmp_path / "config/config.yaml"), "DOCKER_HOST": ""}
            return execute("nsenter", f"--target={holder.pid}", "--mount", *command, env=env)

        try:
            yield inside
        finally:
            inside(*ENVFORGE, "setup", "--remove", "--yes")


@pytest.mark.slow
def test_a_new_machine_is_set_up_recovers_from_a_crash_and_is_put_back(machine, tmp_path):
    spec = write(tmp_path / "project/envforge.yaml", "python: 3.11")
    home = tmp_path / "lib/envforge"
    unready = machine(*ENVFORGE, "build", spec)
    unready.fails(3, "envforge setup")
    unasked = machine(*ENVFORGE, "setup")
    unasked.fails(2)
    assert "start the engine" in unasked.out
    assert not home.exists()

    assert f"stand_in: {IMAGE}" in machine(*ENVFORGE, "setup", "--yes").ok().out
    assert int(machine("docker", "version", "--format={{.Server.Version}}").ok().out.split(".")[0]) >= 28
    for plugin in ("buildx", "compose"):
        machine("docker", plugin, "version").ok()
    assert (
        machine("docker", "run", "--rm", "--pull=never", "--network=host", IMAGE, "apt-get", "update")
        .ok()
        .out
    )
    assert "envforge will" not in machine(*ENVFORGE, "setup").ok().out

    # A crash leaves the socket behind, and pid files that name other programs.
    pid_files = ("/run/envforge/dockerd.pid", "/run/envforge/docker/containerd/containerd.pid")
    machine("sh", "-ec", 'for file; do kill -9 $(cat "$file"); echo 1 >"$file"; done', "sh", *pid_files).ok()
    assert "unpack" not in machine(*ENVFORGE, "setup", "--yes").ok().out
    assert machine("docker", "images", "--quiet", IMAGE).ok().out

    daemon = Path("/proc", machine("cat", pid_files[0]).out.strip(), "exe")
    assert daemon.exists()
    machine(*ENVFORGE, "setup", "--remove", "--yes").ok()
    assert not daemon.exists()
    assert not home.exists()
    assert machine("find", "/usr/local/lib/docker", "-type", "f").out == ""
    assert "nothing to remove" in machine(*ENVFORGE, "setup", "--remove").ok().out


@pytest.mark.slow
def test_the_newest_engine_is_passed_over_if_it_does_not_start(machine):
    """Debian testing's engine needs a newer glibc from time to time."""
    script = """
import sys
from envforge.cli import execute
from envforge.setup import engine_packages

def unpack(suite, folder, settings, real=engine_packages.unpack):
    real(suite, folder, settings)
    if suite == "testing":
        (folder / "dockerd").write_text("#!/bin/sh\\necho version GLIBC_2.99 not found; exit 1")

engine_packages.unpack = unpack
sys.exit(execute(["setup", "--yes"]))
"""
    result = machine(sys.executable, "-c", script).ok()
    assert "a newer engine did not work" in result.err
    assert "GLIBC_2.99" in result.err
    assert int(machine("docker", "version", "--format={{.Server.Version}}").ok().out.split(".")[0]) >= 24


def test_a_missing_plugin_is_not_named_as_a_package(cli, monkeypatch):
    monkeypatch.setattr("envforge.setup.clients.missing_plugins", lambda: ["compose"])
    monkeypatch.setattr(
        "pathlib.Path.exists", lambda path, real=Path.exists: path.name != "docker-compose" and real(path)
    )
    monkeypatch.setattr("envforge.setup.system.can_install", lambda: False)
    result = cli("setup", "--yes")
    result.fails(3, "lacks Docker's compose plugin")


def test_an_engine_that_answers_is_left_as_it_is(tmp_path):
    # Under another name, the socket is that of an engine which setup did not start.
    (tmp_path / "other.sock").symlink_to(
        docker("context", "inspect", "--format={{.Endpoints.docker.Host}}")[7:]
    )
    env = {"DOCKER_HOST": f"unix://{tmp_path}/other.sock", "ENVFORGE_CONFIG": str(tmp_path / "config.yaml")}
    mine = write(tmp_path / "config.yaml", "# mine\n")
    before = set(docker("images", "--quiet").split())
    assert "stand_in" not in envforge("setup", "--yes", env=env).ok().out
    assert f"stand_in: {IMAGE}" in envforge("setup", "--yes", "--no-registry", env=env).ok().out
    assert (set(docker("images", "--quiet").split()), mine.read_text()) == (before, "# mine\n")
