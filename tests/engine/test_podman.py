"""What only Podman has. test_both_engines.py has the rest."""

import json
import shutil
from pathlib import Path

import pytest
from support.checks import findings, skipping_all_but
from support.cli import docker, execute, write
from support.editor import dev_containers_cli
from support.faults import is_running, wait_until
from support.gpus import T4_ON_AN_OLD_DRIVER, path_with_driver
from support.people import Account, configure_podman

from envforge.formats.compose_service import read_service

pytestmark = pytest.mark.slow

SPEC = f"name: test-podman\npython: 3.11\n{skipping_all_but('tools', 'workspace')}"


@pytest.fixture
def person(podman_user, request):
    person = podman_user.in_folder(request.node.originalname)
    person.start_project(SPEC)
    yield person
    person.envforge("stop")
    configure_podman(person)


def test_a_flag_of_buildx_is_refused(person):
    person.envforge("build", "--builder", "far").fails(2, "--builder names a builder of Docker's buildx")


def test_the_socket_ends_with_envforge(person):
    before = set(Path("/tmp").glob("envforge-*/podman.sock"))
    assert findings(person.envforge("doctor", "--json").ok())["engine"]["detail"].endswith(", rootless")
    wait_until(lambda: set(Path("/tmp").glob("envforge-*/podman.sock")) == before)
    wait_until(lambda: not is_running("system\0service\0--time=0"))


def test_a_docker_that_refuses_the_user_gives_way(person):
    """As on a shared server, where only some accounts are in the `docker` group."""
    env = {
        "PATH": f"{person.env['PATH']}:{Path(shutil.which('docker')).parent}",
        "DOCKER_HOST": docker("context", "inspect", "--format={{.Endpoints.docker.Host}}"),
    }
    assert "Podman" in findings(person.envforge("doctor", "--json", env=env))["engine"]["detail"]
    chosen = person.envforge("build", env=env | {"ENVFORGE_ENGINE": "docker"})
    chosen.fails(3, "not allowed to use the Docker engine")


def test_a_gpu_comes_through_cdi_or_is_an_error(person):
    """The made-up device is a CDI file that mounts a made-up nvidia-smi."""
    person.write("envforge.yaml", SPEC + "container: {gpus: all}")
    path_with_driver(person.project, T4_ON_AN_OLD_DRIVER)
    with_driver = {"PATH": f"{person.project}/bin:{person.env['PATH']}"}
    configure_podman(person, cdi_spec_dirs=[str(person.project / "cdi")])
    person.envforge("build", env=with_driver).fails(3, "Podman finds no CDI file")
    toolkit = findings(person.envforge("doctor", "--json", env=with_driver))["container-toolkit"]
    assert (toolkit["status"], "nvidia-ctk cdi generate" in toolkit["remedy"]) == ("failed", True)

    mount = {"hostPath": f"{person.project}/bin/nvidia-smi", "containerPath": "/usr/bin/nvidia-smi"}
    device = {"name": "all", "containerEdits": {"mounts": [{**mount, "options": ["ro", "bind"]}]}}
    described = {"cdiVersion": "0.6.0", "kind": "nvidia.com/gpu", "devices": [device]}
    cdi_file = person.write("cdi/nvidia.json", json.dumps(described))
    person.envforge("build", env=with_driver).ok()
    for command in ("run", "exec"):
        assert "Tesla T4" in person.envforge(command, "--", "nvidia-smi", env=with_driver).ok().out
    cdi_file.unlink()
    person.envforge("run", "--", "true", env=with_driver).fails(3, "CDI")


def test_podman_compose_builds_the_committed_files(person):
    """As for a teammate who has no envforge. The CLI looks at the default base, so that must be here."""
    person.write("envforge.yaml", SPEC + "extensions: [.]")
    person.envforge("render").ok()
    person.ask_engine("tag", person.env["ENVFORGE_STAND_IN"], "docker.io/library/debian:12-slim")
    options = [f"--workspace-folder={person.project}", "--docker-path=podman"]
    try:
        dev_containers_cli("up", *options, person=person).ok()
    finally:
        person.ask_engine("rmi", "docker.io/library/debian:12-slim")
    assert dev_containers_cli("exec", *options, "python", "call.py", person=person).ok().out == "42\n"


def test_doctor_explains_user_namespaces_that_are_off(person):
    """The limit is set in a namespace of the test's own, not for the machine."""
    script = 'echo 0 >/proc/sys/user/max_user_namespaces; exec "$@"'
    limited = ("unshare", "--map-current-user", "--keep-caps", "sh", "-ec", script, "sh")
    found = findings(person.execute(*limited, *person.program, "doctor", "--json"))["user-namespaces"]
    assert found["status"] == "failed"
    assert "Ask an administrator to run `sysctl -w user.max_user_namespaces=" in found["remedy"]


def test_an_account_with_no_subordinate_ids_is_told_what_to_ask_for(person):
    name = f"{person.env['USER']}-b"
    home = person.home.with_name(name)
    execute("/usr/sbin/useradd", "--system", "--create-home", f"--home-dir={home}", name).ok()
    env = {**person.env, "HOME": str(home), "USER": name, "LOGNAME": name}
    env |= {"XDG_RUNTIME_DIR": str(home), "TMPDIR": str(home)}
    other = Account(home, home.stat().st_uid, "podman", person.program, env)
    try:
        other.start_project(SPEC)
        configure_podman(other)
        remedy = f"usermod --add-subuids FIRST-LAST --add-subgids FIRST-LAST {name}"
        assert remedy in findings(other.envforge("doctor", "--json"))["subordinate-ids"]["remedy"]
        other.envforge("build").fails(3, "no subordinate UIDs", remedy)
    finally:
        other.execute("podman", "system", "migrate")
        execute("/usr/sbin/userdel", "--force", name)


def test_setup_tells_a_user_with_no_engine_how_to_get_podman(person):
    no_podman = {"PATH": person.env["PATH"].partition(":")[2], "DOCKER_HOST": ""}
    person.envforge("setup", "--yes", env=no_podman).fails(3, "conda install -c conda-forge podman")
    assert "Podman" in person.envforge("setup", "--yes", "--no-registry").ok().out


def test_clean_removes_the_download_cache(person):
    person.envforge("build", "--no-verify").ok()
    scratch = person.home / ".local/share/containers/storage/envforge"
    assert list(scratch.glob("buildah-cache-*"))
    person.envforge("clean", "--yes").ok()
    assert list(scratch.glob("buildah-cache-*")) == []


def test_a_service_is_read_as_compose_reads_it(tmp_path, monkeypatch):
    base = """services:
  dev:
    image: x
    command: sleep 1
    environment: {A: "$$5 ${SET} ${UNSET:-else}", SET: , COUNT: 3}
    env_file: [extra.env]
    ports: ["127.0.0.1:8000:80"]
    volumes: ["./a:/a:ro", "cache:/cache", "./old:/b"]
    cap_add: [SYS_PTRACE]
    dns: 192.0.2.1
volumes: {cache: }
"""
    override = """services:
  dev:
    command: [sleep, "2"]
    environment: [B=c=d]
    volumes: [{type: bind, source: ../new, target: /b}]
    cap_add: [IPC_LOCK]
    dns: !reset
"""
    monkeypatch.setenv("SET", "on the host")
    write(tmp_path / "extra.env", "A=overruled\nFROM_FILE='a b'\n")
    files = [write(tmp_path / "base.yaml", base), write(tmp_path / "override.yaml", override)]
    printed = docker("compose", "-p", "ops", "-f", files[0], "-f", files[1], "config", "--format=json")
    theirs = json.loads(printed.replace("$$", "$"))["services"]["dev"]
    ours = read_service(files, "dev", "ops", tmp_path)

    def mounts(service):
        return {one["target"]: (one["source"], bool(one.get("read_only"))) for one in service["volumes"]}

    for key in ("command", "environment", "cap_add", "dns"):
        assert ours.get(key) == theirs.get(key), key
    assert mounts(ours) == mounts(theirs) | {"/cache": ("ops_cache", False)}
    assert ours["ports"] == [
        {key: str(theirs["ports"][0][key]) for key in ("host_ip", "published", "target")}
    ]
