"""The main job on engines and accounts other than the suite's own."""

import os
import re
import shutil

import pytest
from support.checks import skipping_all_but
from support.cli import envforge, write
from support.editor import Editor
from support.own_engine import own_engine
from support.people import do_the_main_job, docker_account
from support.registry import registry

from envforge.host.settings import load_settings
from envforge.setup import engine_packages

pytestmark = pytest.mark.slow

ORDINARY_UID = 2345


def test_engine_26(tmp_path):
    engine_packages.unpack("trixie", tmp_path / "bin", load_settings())
    with own_engine(online=True, programs=tmp_path / "bin") as engine, docker_account(engine) as person:
        assert engine.docker("version", "--format={{.Server.Version}}").startswith("26.1.")
        do_the_main_job(person)


def test_an_ordinary_account():
    with own_engine(online=True) as engine, docker_account(engine, ORDINARY_UID) as person:
        refused = person.envforge("build")
        assert refused.status == 3, refused.err
        assert "not allowed to use the Docker engine" in refused.err
        os.chown(engine.folder / "sock", 0, ORDINARY_UID)  # as the `docker` group does
        do_the_main_job(person)
        assert {path.lstat().st_uid for path in person.project.parent.rglob("*")} == {ORDINARY_UID}


def _build_and_save_seconds(progress):
    steps = (r"build envforge/\S+", "save the image")
    return [float(re.search(rf"{step}: done in (\S+) s", progress)[1]) for step in steps]


def test_the_containerd_store_with_a_bridge(monkeypatch):
    # The account's indexes are on the loopback address, so envforge would choose the host's network.
    monkeypatch.setenv("ENVFORGE_NETWORK", "default")
    with own_engine(bridge=True) as engine, docker_account(engine) as person:
        classic_build, classic_save = _build_and_save_seconds(do_the_main_job(person))
    with own_engine(bridge=True, containerd_store=True) as engine, docker_account(engine) as person:
        build, save = _build_and_save_seconds(do_the_main_job(person))
        editor = Editor(person.project, env=person.env)
        try:
            assert editor.reopen()["HostConfig"]["NetworkMode"] != "host"
            editor.run("sh", "-ec", "pip install --quiet six; python -c 'import six, my_ops'").ok()
        finally:
            editor.close()
    print(f"Seconds to build, and of that to save. Classic: {classic_build}, {classic_save}.")
    print(f"containerd: {build}, {save}.")
    assert build <= 1.5 * classic_build


def test_the_containerd_store_compresses_what_it_pushes(plain, workspace):
    with registry() as hub, own_engine(online=True, containerd_store=True) as engine:
        engine.copy_in(load_settings().stand_in)
        shutil.copy(plain.folder / "envforge.lock", workspace)
        write("envforge.yaml", f"python: 3.11\nimage: {hub.host}/ops\n{skipping_all_but('tools')}")
        envforge("build", env=engine.env).ok()
        assert envforge("build", "--push", "--json", env=engine.env).ok().checks["tools"]["reused"]
        layers = hub.get("ops/manifests/latest").json()["layers"]
        assert {layer["mediaType"].endswith("gzip") for layer in layers} == {True}
