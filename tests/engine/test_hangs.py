"""Finding out why a program hangs, and the lock that a killed JIT build leaves."""

import json
import subprocess

import pytest
from support.checks import skipping_all_but
from support.cli import envforge, write
from support.failures import in_image

# As torch does it. test_framework_failures.py has the real one.
FILE_BATON = """import os, sys, time
def wait():
    while os.path.exists(lock):
        time.sleep(0.1)
lock = os.environ["BUILD_DIR"] + "/torch_extensions/op/lock"
os.makedirs(os.path.dirname(lock), exist_ok=True)
held = os.open(lock, os.O_CREAT)
if "--hold" not in sys.argv:
    os.close(held)
print("waiting", flush=True)
wait()
print("loaded")
"""


@pytest.mark.parametrize("debugger", ["gdb", "python"])
@pytest.mark.slow
def test_an_entry_that_runs_out_of_time_shows_its_stack_and_the_stale_lock(plain, workspace, debugger):
    write("file_baton.py", FILE_BATON)
    write("op.cpp", "int never;")
    never = "op.cpp:1" if debugger == "gdb" else "file_baton.py:12"
    # On a busy machine the debugger takes several seconds to start the program.
    entry = {"name": "a", "debugger": debugger, "program": "file_baton.py", "break_at": never, "timeout": 20}
    plain.variant(workspace, f"launch: [{json.dumps(entry)}]\n{skipping_all_but()}")
    check = envforge("build", "--json").checks["launch:a"]
    assert check["detail"].startswith("the time ran out before")
    assert 'File "/workspace/file_baton.py", line 4, in wait' in check["output"], check["output"]
    assert "/op/lock: stale" in check["output"]
    assert [one["id"] for one in check["explanations"]] == ["stale-jit-lock"]


@pytest.mark.slow
def test_a_lock_goes_only_on_request_and_once_its_builder_in_another_container_is_dead(plain, tmp_path):
    tmp_path.chmod(0o777)
    write(tmp_path / "file_baton.py", FILE_BATON)
    lock, others = tmp_path / "torch_extensions/op/lock", write(tmp_path / "another tool/lock", "")
    shared = (f"--volume={tmp_path}:/shared", "--env=BUILD_DIR=/shared")
    builds = "python /shared/file_baton.py --hold & read; kill -9 $!; wait"
    command = [
        "docker",
        "run",
        "--rm",
        "--pull=never",
        "-i",
        "--network=none",
        *shared,
        plain.image,
        "bash",
        "-c",
        builds,
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as builder:
        assert builder.stdout.readline() == "waiting\n"
        held = in_image(plain, "jit-locks --remove", *shared)
    held.fails(1)
    assert "held by a build that is still running" in held.out

    stranger = in_image(plain, "jit-locks --remove", *shared, "--user=54321")
    stranger.fails(1)
    assert "left alone" in stranger.out
    assert lock.exists()
    script = """cd /shared/torch_extensions/op
        printf 'rule r\\n  command = touch begun; sleep 60\\nbuild a: r\\n' >build.ninja
        ninja >/dev/null & until [ -e begun ]; do sleep 0.05; done
        jit-locks --remove || kill $!; wait
        jit-locks; jit-locks --remove"""
    states = [
        line.split(": ")[1].split()[0] for line in in_image(plain, script, *shared).ok().out.splitlines()
    ]
    assert states == ["held", "stale,", "removed"]
    assert not lock.exists()
    assert others.exists()


@pytest.mark.slow
def test_a_test_that_runs_out_of_time_shows_its_stack_and_the_stale_lock(plain, workspace):
    write("file_baton.py", FILE_BATON)
    tests = "tests: [{name: a, run: python file_baton.py --token=hunter2 | cat, timeout: 1}]\n"
    plain.variant(workspace, tests + skipping_all_but())
    check = envforge("build", "--json").checks["test:a"]
    assert check["detail"] == "timed out after 1 s"
    assert "hunter2" not in check["output"]
    assert 'File "/workspace/file_baton.py", line 4, in wait' in check["output"]
    assert "/op/lock: stale" in check["output"]
    assert [one["id"] for one in check["explanations"]] == ["stale-jit-lock"]
