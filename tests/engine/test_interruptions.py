"""Builds and checks that are cut short, and what the next run makes of it."""

import io
import json
import os
import random
import signal
import tarfile
import uuid
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.checks import skipping_all_but
from support.cli import ENVFORGE, docker, envforge, execute, snapshot, write
from support.faults import Forwarder, Started, is_running, small_disk, spoiling, wait_until
from support.locks import in_format_1
from support.own_engine import own_engine
from support.packages import make_wheel, sha256

from envforge.host.conda_channels import conda_channel
from envforge.host.settings import load_settings
from envforge.verify.sandbox import CHECK_LABEL, new_name

slow = pytest.mark.slow
ENGINE_LOST = "the container engine stopped answering"


@pytest.fixture
def forever():
    """Seconds to sleep for, which no other process has in its command line."""
    return f"600.{uuid.uuid4().int % 10**9}"


@pytest.fixture
def forwarder(tmp_path_factory):
    forwarder = Forwarder(tmp_path_factory.mktemp("way") / "sock")
    yield forwarder
    forwarder.close()


def with_test(command, **keys):
    return f"{skipping_all_but()}tests: {json.dumps([{'name': 'a', 'run': command, **keys}])}\n"


def wait_for_sleep(seconds):
    wait_until(lambda: is_running(f"sleep\0{seconds}"), 60)


def editors_image():
    execute("sh", ".devcontainer/initialize.sh").ok()
    files = [f"--file=.devcontainer/compose{part}.yaml" for part in ("", ".local", ".image")]
    return json.loads(docker("compose", *files, "config", "--format=json"))["services"]["dev"].get("image")


def check_containers(workspace):
    return docker("ps", "--all", "--format={{.Names}}", f"--filter=label={CHECK_LABEL}={workspace}").split()


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        pytest.param("kill", -signal.SIGKILL, "", id="kill"),
        pytest.param("engine gone", 3, ENGINE_LOST, id="engine gone", marks=slow),
        pytest.param("Ctrl-C", 130, "\ninterrupted\n", id="Ctrl-C", marks=slow),
        pytest.param("engine back at once", 3, ENGINE_LOST, id="engine back at once", marks=slow),
    ],
)
def test_a_build_that_is_cut_short_ends_its_step(
    plain, workspace, forwarder, forever, fault, status, message
):
    plain.variant(workspace, f"post_install: sleep {forever}\n")
    with Started("build", env=forwarder.env) as build:
        wait_for_sleep(forever)
        {
            "kill": build.kill,
            "Ctrl-C": build.press_ctrl_c,
            "engine gone": forwarder.close,
            "engine back at once": forwarder.drop_connections,
        }[fault]()
        result = build.result()
    assert result.status == status, result.err
    assert message in result.err, result.err
    wait_until(lambda: not is_running(forever))
    envforge("build", plain.variant(workspace, ""), "--no-verify").ok()


@pytest.mark.parametrize(
    "fault",
    ["engine gone", pytest.param("kill", marks=slow), pytest.param("engine back at once", marks=slow)],
)
def test_the_next_run_clears_up_after_a_check_that_is_cut_short(plain, workspace, forwarder, forever, fault):
    plain.variant(workspace, with_test(f"sleep {forever}"))
    with Started("build", env=forwarder.env) as build:
        wait_for_sleep(forever)
        faults = {"kill": build.kill, "engine gone": forwarder.close}
        faults.get(fault, forwarder.drop_connections)()
        result = build.result()
    if fault != "kill":
        result.fails(3, ENGINE_LOST)
    left = check_containers(workspace)
    assert len(left) == (fault in faults)

    another_machines = new_name()
    labels = (f"--label={CHECK_LABEL}={workspace}", "--label=dev.envforge.host=another")
    docker("create", f"--name={another_machines}", *labels, plain.image)
    try:
        result = envforge("build", plain.variant(workspace, skipping_all_but())).ok()
        assert check_containers(workspace) == [another_machines]
    finally:
        docker("rm", another_machines)
    assert all(f"removed the container {name}" in result.err for name in left)


@slow
def test_run_tells_a_lost_engine_from_a_failed_command(plain, workspace, forwarder, forever):
    envforge("build", plain.variant(workspace, ""), "--no-verify").ok()
    with Started("run", "--", "sleep", forever, env=forwarder.env) as run:
        wait_until(lambda: docker("ps", "--quiet", f"--filter=volume={workspace}"))
        forwarder.close()
        result = run.result()
    docker("rm", "--force", docker("ps", "--quiet", f"--filter=volume={workspace}"))
    result.fails(3, ENGINE_LOST)


@slow
@pytest.mark.parametrize(
    "command",
    ["trap '' TERM INT; setsid sleep {0} & echo stuck; wait", "sleep {0} & yes stuck"],
    ids=["deaf", "loud"],
)
def test_a_check_that_hangs_is_ended_whole_and_the_rest_run(plain, workspace, forever, command):
    tests = [{"name": "hangs", "run": command.format(forever), "timeout": 2}, {"name": "next", "run": "true"}]
    plain.variant(workspace, f"{skipping_all_but()}tests: {json.dumps(tests)}\n")
    result = envforge("build", "--json")
    hung = result.checks["test:hangs"]
    result.fails(1)
    assert hung["detail"] == "timed out after 2 s"
    assert "stuck" in hung["output"]
    assert len(hung["output"]) <= 2**20
    assert result.statuses["test:next"] == "passed"
    assert not is_running(forever)


@slow
def test_two_builds_in_one_folder_take_turns(plain, workspace, tmp_path):
    gate = tmp_path / "gate"
    gate.mkdir()
    mount = f"container: {{mounts: ['{gate}:/gate']}}\n"
    plain.variant(workspace, mount + with_test("until [ -e /gate/open ]; do sleep 0.1; done"))
    with Started("build", "--json") as first:
        first.wait_for("check test:a")
        with Started("build", "--json") as second:
            second.wait_for("another envforge command is running")
            plain.variant(workspace, with_test("echo as edited meanwhile"))
            write(gate / "open", "")
            assert first.result().ok().statuses["test:a"] == "passed"
            assert second.result().ok().checks["test:a"]["detail"] == "as edited meanwhile"


@slow
def test_a_failed_build_or_check_leaves_the_last_verified_image(plain, workspace):
    envforge("build", plain.variant(workspace, skipping_all_but())).ok()
    override = Path(".devcontainer/compose.image.yaml")
    verified = override.read_text()
    assert plain.image in verified

    result = envforge("build", plain.variant(workspace, "post_install: exit 9\n"), "--junit=junit.xml")
    assert (result.status, override.read_text()) == (1, verified)
    assert "post_install[0]" in ElementTree.parse("junit.xml").find(".//error").get("message")

    broken = "post_install: rm /opt/envforge/bin/ninja\n" + skipping_all_but("tools")
    result = envforge("build", plain.variant(workspace, broken))
    assert (result.status, override.read_text()) == (1, verified)
    assert f"{plain.image} stays the verified image" in result.err

    assert editors_image() is None, "it was not built from these files"
    envforge("render", plain.variant(workspace, "")).ok()
    assert (editors_image(), override.read_text()) == (plain.image, verified)


@slow
def test_an_image_that_fails_later_loses_its_own_pass(plain, workspace):
    envforge("build", plain.variant(workspace, skipping_all_but())).ok()
    plain.variant(workspace, "container: {env: [PATH=/usr/bin:/bin]}\n" + skipping_all_but("tools"))
    assert (envforge("verify").status, editors_image()) == (1, None)


def _pip_package(plain, workspace, www, server):
    wheel = make_wheel(
        www, "envforge-test-a", "1", code=f"# {uuid.uuid4()} {random.Random(0).randbytes(10**5).hex()}"
    )
    plain.variant(workspace, f"packages: {{pip: ['envforge-test-a @ {server.url}/{wheel.name}']}}\n")
    envforge("lock").ok()
    return wheel, "lib/python3.11/site-packages/envforge_test_a/__init__.py"


def _conda_package(plain, workspace, www, server):
    """Put in the lock by hand, under a version that no earlier run has left in the build's cache."""
    version, content = f"1.{uuid.uuid4().int % 10**9}", random.Random(0).randbytes(3 * 10**6)
    package = write(www / f"conda-forge/noarch/envforge-test-{version}-0.tar.bz2", "")
    index = {"name": "envforge-test", "version": version, "build": "0", "build_number": 0, "depends": []}
    paths = {"paths_version": 1, "paths": [{"_path": "share/envforge-test", "path_type": "hardlink"}]}
    members = {"info/index.json": json.dumps(index).encode(), "info/paths.json": json.dumps(paths).encode()}
    with tarfile.open(package, "w:bz2") as archive:
        for name, data in {**members, "share/envforge-test": content}.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    row = {"name": "envforge-test", "version": version, "channel": "conda-forge"}
    row |= {"file": f"noarch/{package.name}", "sha256": sha256(package)}
    lock = plain.variant(workspace, "") / "envforge.lock"
    tools, conda = in_format_1(lock.read_text()).split(" conda:\n")
    write(
        lock,
        f"{tools} conda:\n" + conda.replace("packages:\n", f"packages:\n          - {json.dumps(row)}\n", 1),
    )
    return package, "share/envforge-test"


@slow
@pytest.mark.parametrize("publish", [_pip_package, _conda_package], ids=["pip", "conda"])
def test_a_bad_download_is_never_installed_and_spoils_no_cache(plain, workspace, tmp_path, publish):
    real_channels = conda_channel("conda-forge", load_settings()).base_url.rstrip("/").rpartition("/")[0]
    with spoiling(tmp_path / "www", redirect=real_channels) as server:
        package, installed = publish(plain, workspace, tmp_path / "www", server)
        env = {"ENVFORGE_CONDA_MIRROR": server.url, "ENVFORGE_NETWORK": "host"}
        before = (workspace / "envforge.lock").read_text()

        def build():
            with Started("build", "--no-verify", env=env) as started:
                return started.result()

        server.fault = "cut"
        result = build()
        result.fails(1, "A download was interrupted")

        server.fault = "stall"
        with Started("build", "--no-verify", env=env) as stalled:
            assert server.has_stalled.wait(60)
            stalled.kill()

        server.fault, sound = None, package.read_bytes()
        if package.suffix == ".whl":
            make_wheel(package.parent, "envforge-test-a", "1", code="# another")
        else:
            with tarfile.open(fileobj=io.BytesIO(sound)) as old, tarfile.open(package, "w:bz2") as new:
                for member in old:
                    member.size = min(member.size, 1000)
                    new.addfile(member, old.extractfile(member))
        result = build()
        result.fails(1, "not the file that the lock names")

        write(package, sound)
        build().ok()
    assert int(envforge("run", "--", "stat", "--format=%s", f"/opt/env/{installed}").ok().out) > 10**5
    assert (workspace / "envforge.lock").read_text() == before


@slow
def test_a_full_disk_under_the_log_ends_the_build(plain, workspace, tmp_path, forever):
    plain.variant(workspace, f"post_install: seq 50000; sleep {forever}\n")
    with small_disk(tmp_path / "state") as disk:
        build = (*ENVFORGE, "build", workspace, "--no-verify")
        env = {"ENVFORGE_STATE": str(disk.folder)}
        bundle = load_settings().ca_bundle  # the state gets a copy of it
        disk.fill(leaving=100_000 + (Path(bundle).stat().st_size if bundle else 0))
        result = disk.execute(*build, env=env)
        result.fails(3, "build.log: No space left on device")
        wait_until(lambda: not is_running(forever))
        disk.free()
        plain.variant(workspace, "")
        disk.execute(*build, env=env).ok()
        assert not any(name.endswith(".tmp") for name in snapshot(disk.outside))


@slow
def test_a_full_disk_under_the_engine_is_the_hosts_fault(plain, workspace):
    with own_engine(disk_size="512m") as engine:
        engine.copy_in(load_settings().stand_in)
        free = os.statvfs(engine.disk)
        write(engine.disk / "filler", bytes(free.f_bavail * free.f_frsize - 40_000))
        env = {**engine.env, "ENVFORGE_STAND_IN": load_settings().stand_in}
        result = envforge("build", plain.variant(workspace, ""), env=env)
    result.fails(3, "Free some space on the engine's disk")


@slow
def test_an_engine_that_shuts_down_is_not_a_failed_check(plain, workspace, forever):
    with own_engine() as engine:
        engine.copy_in(load_settings().stand_in, plain.image)
        plain.variant(workspace, with_test(f"sleep {forever}"))
        with Started("build", env={**engine.env, "ENVFORGE_STAND_IN": load_settings().stand_in}) as build:
            wait_for_sleep(forever)
            engine.daemon.terminate()
            result = build.result()
    result.fails(3, ENGINE_LOST)
