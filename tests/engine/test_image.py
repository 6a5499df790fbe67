"""What it is like inside."""

import json
import os
import pty
import subprocess

import pytest
from support.cli import ENVFORGE, docker, envforge, write

from envforge.engine.discovery import connect
from envforge.verify.checks import BUILT_IN_CHECKS

AWKWARD = """a "b" 'c' \\d `e` {{ f }} #g <<EOF ; & é 项 \\"""


@pytest.mark.parametrize("user", ["0", "1000", "54321:54321"])
def test_the_environment_is_active_for_any_user_in_any_shell(plain, user):
    container = docker(
        "run", "--detach", "--rm", "--network=none", f"--user={user}", plain.image, "sleep", "300"
    )
    code = "import os, sys; print(sys.prefix, 'LD_LIBRARY_PATH' in os.environ)"
    try:
        assert docker("exec", container, "python", "-c", code) == "/opt/env False"
        for shell in (("sh", "-c"), ("bash", "-lc"), ("bash", "-ic")):
            assert docker("exec", container, *shell, f'python -c "{code}"') == "/opt/env False"
    finally:
        docker("rm", "--force", container)


@pytest.mark.slow
def test_a_stranger_can_install_with_pip_and_conda(plain, workspace):
    plain.variant(workspace, "")
    write("envforge.local.yaml", "container: {compose: {user: '54321:54321'}}")
    envforge("build", "--no-verify").ok()
    script = (
        "pip install -q six wheel==0.43.0; conda install -qy jq >&2; id -u; python -c 'import six'; jq -n 6*7"
    )
    assert envforge("run", "--", "sh", "-ec", script).ok().out.split()[-2:] == ["54321", "42"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "pip install --no-build-isolation -e .",
        "python -m pip install --no-build-isolation .",
        "PIP_NO_BUILD_ISOLATION=0 pip install .",
    ],
)
def test_pip_builds_without_isolation(plain, command):
    # An isolated build would not find debugpy.
    setup = "import debugpy, setuptools; setuptools.setup(name='mine', py_modules=['mine'])"
    script = (
        f"mkdir /tmp/p; cd /tmp/p; cat >setup.py; touch mine.py; {command}; cd /; python -c 'import mine'"
    )
    plain.run("sh", "-ec", script, stdin=setup).ok()


def test_run_passes_arguments_input_and_status_and_writes_as_the_user(plain):
    script = 'cat >made; printf "%s|" "$@" "$PWD"; exit 7'
    (plain.folder / "sub").mkdir()
    result = plain.run(
        "sh", "-c", script, "sh", AWKWARD, "--json", "$HOME", stdin="typed", cwd=plain.folder / "sub"
    )
    assert (result.status, result.out, result.err) == (7, f"{AWKWARD}|--json|$HOME|/workspace/sub|", "")
    made = plain.folder / "sub/made"
    assert (made.read_text(), made.stat().st_uid) == ("typed", os.getuid())
    from_below = envforge("run", "--", "sh", "-c", "echo $(id -u):$(id -g)", cwd=made.parent)
    assert from_below.out.strip() == connect().container_user


def test_run_gives_a_shell_on_a_terminal(plain):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*ENVFORGE, "run", plain.folder], stdin=theirs, stdout=theirs, stderr=theirs
    ) as process:
        os.close(theirs)
        shown = b""
        while b"dev:/workspace" not in shown:
            shown += os.read(ours, 4096)
        os.write(ours, b"exit $((6 * 7))\n")
        assert process.wait(60) == 42


def test_an_interrupted_run_takes_its_container_with_it(plain):
    command = [*ENVFORGE, "run", plain.folder, "--", "sh", "-c", "echo up; exec sleep 600"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "up\n"
        process.terminate()
        assert process.wait(60) == 130
    assert docker("ps", "--quiet", f"--filter=ancestor={plain.image}") == ""


def test_the_cache_outlives_a_container(plain):
    plain.run("sh", "-c", "mkdir -p $BUILD_DIR; echo kept >$BUILD_DIR/a").ok()
    assert plain.run("sh", "-c", "cat $BUILD_DIR/a").out == "kept\n"


@pytest.mark.slow
def test_every_key_arrives_and_text_stays_text(plain, tmp_path):
    folder = tmp_path / 'My 项目, "$HOME"'
    write(folder / "my $data/file", "mounted")
    write(folder / "src/ours/__init__.py", "")
    write(folder / "pyproject.toml", "[project]\nname = 'ours'\noptional-dependencies.dev = ['six']")
    write(
        folder / "show.py",
        "import os, ours, six, docopt\nprint(*(os.environ[n] for n in 'A B C D MANPATH'.split()), sep='|')",
    )
    script = "echo $(python show.py) $(cat /data/file /opt/made) $(echo 6*7 | bc)"
    script += " $(df --output=size -h /dev/shm) $(ulimit -n)"
    spec = {
        "packages": {"apt": ["bc"], "pip": [".[dev]", "docopt==0.6.2"]},
        "env": {"A": AWKWARD, "B": "$$HOME ${HOME} $HOME $ $PWD", "MANPATH": "$UNSET:/man:$MANPATH"},
        "post_install": [f"test ! -e /workspace/show.py\ncat >/opt/made <<'END'\n$HOME {AWKWARD}\nEND"],
        "container": {
            "mounts": ["./my $data:/data:ro"],
            "env": [f"C=$HOME $$ {AWKWARD}", "D", "UNSET"],
            "shm_size": "512m",
            "compose": {"ulimits": {"nofile": 999}},
        },
        "skip_checks": {id: "not under test" for id in BUILT_IN_CHECKS if id.startswith("debug:")},
        "tests": [{"name": AWKWARD, "run": f"{script} | md5sum"}],
    }
    plain.variant(folder, "".join(f"{key}: {json.dumps(value)}\n" for key, value in spec.items()))
    verified = envforge("build", folder, "--json", env={"D": "$passed"}).ok()
    shown = envforge(
        "run", folder, "--", "bash", "-c", f"{script}; {script} | md5sum", env={"D": "$passed"}
    ).ok()
    variables = f"{AWKWARD}|$HOME ${{HOME}} /home/dev $ /workspace|$HOME $$ {AWKWARD}|$passed|/man"
    assert shown.out.splitlines() == [
        f"{variables} mounted$HOME {AWKWARD} 42 Size 512M 999",
        verified.checks[f"test:{AWKWARD}"]["detail"],
    ]
