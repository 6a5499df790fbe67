"""The main job on engines and accounts other than the suite's own."""

import os
import re
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.checks import skipping_all_but, statuses
from support.cli import ENVFORGE, UV, copy_of_checkout, envforge, execute, write
from support.editor import Editor
from support.extensions import module_source, setuptools_project
from support.own_engine import own_engine
from support.registry import registry

from envforge.host.settings import load_settings
from envforge.setup import engine_packages

pytestmark = pytest.mark.slow

SPEC = """name: test-engines
python: 3.11
extensions: [{source: ., build_type: debug}]
tests: [{name: answer, run: python call.py}]
launch: [{name: op, debugger: gdb, program: call.py, break_at: "csrc/op.cpp:5"}]
"""
OWN_CHECKS = dict.fromkeys(("import:my-ops", "test:answer", "launch:op"), "passed")
ORDINARY_UID = 2345


def _installed_in(venv):
    """With the system's Python, since the suite's own may be in a home folder that others cannot read."""
    execute(UV, "venv", "--python=/usr/bin/python3", venv).ok()
    source = copy_of_checkout(venv.with_name("source"))
    execute(UV, "pip", "install", "--link-mode=copy", "--python", venv, source).ok()
    return (venv / "bin/envforge",)


class Account:
    """A person with a home folder, a project and an engine."""

    def __init__(self, home, engine, uid):
        self.project, self.uid = home / "my-ops", uid
        self.program = _installed_in(home / "venv") if uid else ENVFORGE
        self.env = {
            "DOCKER_HOST": engine.env["DOCKER_HOST"],
            "HOME": str(home),
            "ENVFORGE_STATE": "",
            "ENVFORGE_CONFIG": "",
            "ENVFORGE_STAND_IN": load_settings().stand_in,
        }

    def envforge(self, *arguments):
        become = ("setpriv", f"--reuid={self.uid}", f"--regid={self.uid}", "--clear-groups")
        return execute(*become, *self.program, *arguments, cwd=self.project, env=self.env)


@contextmanager
def account(engine, uid=0):
    engine.copy_in(load_settings().stand_in)
    # pytest's own folders are closed to other accounts.
    with tempfile.TemporaryDirectory() as home:
        person = Account(Path(home), engine, uid)
        setuptools_project(person.project, "my-ops")
        write(person.project / "call.py", "import my_ops\nprint(my_ops.answer())\n")
        write(person.project / "envforge.yaml", SPEC)
        execute("chown", "--recursive", f"{uid}:{uid}", home).ok()
        engine.folder.chmod(0o755)
        yield person


def do_the_main_job(person):
    """Builds, verifies, edits and rebuilds. Returns the seconds of the build, and of saving its image."""
    built = person.envforge("build", "--json").ok()
    assert built.statuses == statuses(None) | OWN_CHECKS
    assert person.envforge("run", "--", "python", "call.py").ok().out == "42\n"
    write(person.project / "csrc/op.cpp", module_source("_C", half=50))
    rebuilt = person.envforge("run", "--", "sh", "-ec", "envforge-rebuild; python call.py | tee answer").ok()
    assert rebuilt.out.endswith("Rebuilt my-ops.\n100\n")
    assert (person.project / "answer").stat().st_uid == person.uid
    steps = (r"build envforge/\S+", "save the image")
    return [float(re.search(rf"{step}: done in (\S+) s", built.err)[1]) for step in steps]


def test_engine_26(tmp_path):
    engine_packages.unpack("trixie", tmp_path / "bin", load_settings())
    with own_engine(online=True, programs=tmp_path / "bin") as engine, account(engine) as person:
        assert engine.docker("version", "--format={{.Server.Version}}").startswith("26.1.")
        do_the_main_job(person)


def test_an_ordinary_account():
    with own_engine(online=True) as engine, account(engine, ORDINARY_UID) as person:
        refused = person.envforge("build")
        assert refused.status == 3, refused.err
        assert "not allowed to use the Docker engine" in refused.err
        os.chown(engine.folder / "sock", 0, ORDINARY_UID)  # as the `docker` group does
        do_the_main_job(person)
        assert {path.lstat().st_uid for path in person.project.parent.rglob("*")} == {ORDINARY_UID}


def test_the_containerd_store_with_a_bridge():
    with own_engine(bridge=True) as engine, account(engine) as person:
        classic_build, classic_save = do_the_main_job(person)
    with own_engine(bridge=True, containerd_store=True) as engine, account(engine) as person:
        build, save = do_the_main_job(person)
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
