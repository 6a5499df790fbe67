"""Reopen in Container, through the Dev Containers CLI, which is what the editor runs."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support.checks import skipping_all_but
from support.cli import docker, envforge, write
from support.editor import Editor

from envforge.api import Progress
from envforge.commands.project import resolve_project
from envforge.host.gpus import ContainerGpus
from envforge.verify.probe import probe_files
from envforge.verify.replays import launch_probes

ENTRY = {
    **{"name": "op", "debugger": "gdb", "program": "call.py", "break_at": "op.cpp:8"},
    **{"before": "$CXX $CXXFLAGS -shared -fPIC op.cpp -o op.so", "env": {"LIBRARY": "$PWD/op.so"}},
}
USER = 54321


@pytest.fixture
def editor(plain, workspace):
    shutil.copytree(Path(__file__).with_name("project"), workspace, dirs_exist_ok=True)
    plain.variant(
        workspace, f"launch: [{json.dumps(ENTRY)}]\nenv: {{ONLY_HERE: {os.getpid()}}}\n{skipping_all_but()}"
    )
    editor = Editor(workspace)
    yield editor
    editor.close()


def replay(editor, workspace):
    (plan,) = resolve_project(workspace / "envforge.yaml", (), Progress()).chosen
    for source, target in probe_files():
        if source.is_file():
            write(workspace / target.lstrip("/"), source.read_bytes())
    python, option, runtime, *arguments = launch_probes(plan, ContainerGpus(()))[0].command
    return editor.run(python, option, runtime.lstrip("/"), *arguments).ok().out


def test_it_opens_the_verified_image_for_any_user_and_builds_once_that_is_gone(editor, workspace):
    write("envforge.local.yaml", f"container: {{env: [MINE=1], compose: {{user: '{USER}:{USER}'}}}}")
    workspace.chmod(0o777)
    image = envforge("build", "--json").ok().environment["image"]

    opened = editor.reopen()
    assert opened["Config"]["Image"] == image
    limits = opened["HostConfig"]
    assert limits["CapAdd"] == ["SYS_PTRACE"]
    assert limits["Privileged"] is False
    assert limits["ShmSize"] == 8 * 2**30
    assert not limits["SecurityOpt"]  # gdb needs no unconfined seccomp
    assert "stopped at op.cpp:8 in twice(), and read value = 21" in replay(editor, workspace)
    assert (workspace / "op.so").stat().st_uid == USER
    script = "pip install -q six; python -c 'import six'; echo $MINE >~/.cache/kept"
    editor.run("sh", "-ec", script).ok()

    editor.close()
    docker("rmi", image)
    rebuilt = editor.reopen()
    try:
        assert rebuilt["Config"]["Image"] != image
        assert editor.run("sh", "-c", "cat ~/.cache/kept; echo $ONLY_HERE").out.split() == [
            "1",
            str(os.getpid()),
        ]
    finally:
        editor.close()
        docker("rmi", rebuilt["Config"]["Image"])
