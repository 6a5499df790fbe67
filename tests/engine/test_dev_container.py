"""`shell`, `exec` and `stop`: one container that stays up."""

import signal
import statistics
import subprocess
import time
from pathlib import Path

import pexpect
import pytest
from support.cli import ENVFORGE, docker, envforge, execute, write
from support.dev_container import (
    container_id,
    containers_of,
    in_background,
    in_container,
    programs,
    stopping_afterwards,
    wait_until,
)
from support.editor import Editor

from envforge import api
from envforge.spec.project import load_project

SPEC = Path("envforge.yaml")


@pytest.fixture
def project(plain, workspace):
    envforge("build", plain.variant(workspace, ""), "--no-verify").ok()
    with stopping_afterwards(workspace):
        yield load_project(SPEC)


def extend_spec(text):
    write(SPEC, SPEC.read_text() + text)


def test_exec_passes_input_status_and_folder_and_is_quick(project):
    result = in_container("cat; echo apart >&2; pwd; exit 7", stdin="a b\n", cwd=write("sub/a", "").parent)
    assert (result.status, result.out, result.err) == (7, "a b\n/workspace/sub\n", "apart\n")
    envforge("exec", "--", "no-such-program").fails(127, "no-such-program: not found")
    envforge("exec").fails(2, "there is no command")
    envforge("exec", "ls", "-l").fails(2, "Write `envforge exec [SPEC] -- ls -l`")
    seconds = []
    for _ in range(5):
        started = time.monotonic()
        envforge("exec", "--", "true").ok()
        seconds.append(time.monotonic() - started)
    assert statistics.median(seconds) < 0.5, seconds
    assert api.exec(SPEC, ["sh", "-c", "exit 3"]) == 3


def test_signals_reach_the_command_and_nothing_is_left(project):
    idle = programs()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1):
        script = f"trap 'echo caught; exit 9' {number.name}; sleep 100 & echo ready; wait"
        with in_background(
            script, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        ) as process:
            process.send_signal(number)
            assert (process.wait(20), process.stdout.read()) == (9, "caught\n")
        assert programs() == idle
    with in_background("trap '' HUP TERM; sleep 100 & echo ready; sleep 100") as process:
        process.kill()
    wait_until(lambda: programs() == idle)
    assert execute("sh", "-c", '"$@" exec -- yes | head -n 1', "sh", *ENVFORGE).ok().out == "y\n"
    assert programs() == idle
    assert in_container("ls /tmp").ok().out.count("envforge-session") == 1


def test_commands_that_start_at_once_get_one_container(project):
    command = [*ENVFORGE, "exec", "--", "cut", "-d", " ", "-f", "22", "/proc/1/stat"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    started_at = {process.communicate()[0] for process in processes}
    assert [process.returncode for process in processes] == [0, 0, 0]
    assert len(started_at) == len(containers_of(project)) == 1


@pytest.mark.slow
def test_the_home_folder_and_its_history_outlive_the_container(project):
    shell = pexpect.spawn(ENVFORGE[0], [*ENVFORGE[1:], "shell"], encoding="utf-8", timeout=60)
    shell.expect_exact("dev:/workspace")
    shell.sendline("touch ~/kept /tmp/lost; echo $((6 * 7)) $SHELL $(whoami)")
    shell.expect(r"42 /bin/bash \w+.*dev:/workspace")
    assert in_container("ls /tmp/lost").ok().out == "/tmp/lost\n"

    assert envforge("stop").ok().out == f"Removed {project.instance}-dev-1.\n"
    shell.expect(pexpect.EOF)
    assert envforge("stop").ok().out == "There is no container to stop.\n"
    assert "touch ~/kept" in in_container("test -e ~/kept; test ! -e /tmp/lost; cat ~/.bash_history").ok().out
    envforge("run", "--", "test", "!", "-e", "/home/dev/kept").ok()


@pytest.mark.slow
def test_an_outdated_container_is_replaced_only_when_it_is_idle(project):
    first = container_id()
    with in_background("echo ready; exec cat") as process:
        extend_spec("container: {env: [MODE=new, FROM_HOST]}\n")
        for _ in range(2):
            result = in_container("echo ${MODE-old}").ok()
            assert result.out == "old\n"
            assert "settings have changed, but the container was not replaced, because cat" in result.err
        assert process.communicate("still here\n")[0] == "still here\n"
    result = in_container("echo $MODE $FROM_HOST", env={"FROM_HOST": "1"}).ok()
    assert (result.out, "so the container was replaced" in result.err) == ("new 1\n", True), result.err
    assert in_container("echo $FROM_HOST", env={"FROM_HOST": "2"}).ok().out == "2\n"
    assert container_id() != first

    extend_spec("env: {IN_IMAGE: 1}\n")
    assert "was built; run `envforge build`" in in_container("true").ok().err
    envforge("build", "--no-verify").ok()
    assert "the image has changed" in in_container("test $IN_IMAGE").ok().err


def test_a_container_that_was_stopped_starts_again_with_its_files(project):
    in_container("touch /tmp/kept").ok()
    docker("stop", "--time=0", *containers_of(project))
    in_container("test -e /tmp/kept").ok()


@pytest.mark.slow
def test_a_new_image_updates_the_home_folder_but_not_what_the_user_edited(project):
    spec = SPEC.read_text()
    for number in (1, 2):
        write(SPEC, f"{spec}post_install: echo {number} | tee ~/plain ~/edited\n")
        envforge("build", "--no-verify").ok()
        result = in_container("cat ~/plain ~/edited; echo mine >~/edited").ok()
    assert result.out == "2\nmine\n"
    assert "keeps your version of edited" in result.err


@pytest.mark.slow
def test_the_editor_and_exec_share_the_container_whoever_starts_it(project, workspace):
    envforge("build").ok()
    editor = Editor(workspace)
    editor.reopen()
    editor.run("touch", "/tmp/from-the-editor").ok()
    assert in_container("ls /tmp/from-the-editor").ok().err == ""

    editor.close()
    in_container("touch /tmp/from-exec").ok()
    editor.reopen()
    editor.run("ls", "/tmp/from-exec").ok()
    assert len(containers_of(project)) == 1
