"""People with a home folder, a project and an engine: one with Docker, and one with Podman and no root."""

import copy
import json
import os
import pwd
import shutil
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from envforge.host.settings import load_settings
from support.checks import statuses
from support.cli import ENVFORGE, REPOSITORY, UV, copy_of_checkout, docker, execute, write
from support.extensions import module_source, setuptools_project
from support.faults import require_root
from support.packages import NOTHING_LISTENS

SPEC = """name: test-engines
python: 3.11
extensions: [{source: ., build_type: debug}]
tests: [{name: answer, run: python call.py}]
launch: [{name: op, debugger: gdb, program: call.py, break_at: "csrc/op.cpp:5"}]
"""
OWN_CHECKS = dict.fromkeys(("import:my-ops", "test:answer", "launch:op"), "passed")


class Account:
    def __init__(self, home, uid, engine, program, env):
        self.home, self.uid, self.engine, self.program = home, uid, engine, program
        self.project = home / "my-ops"
        self.env = {
            "HOME": str(home),
            "ENVFORGE_STATE": "",
            "ENVFORGE_CONFIG": "",
            "ENVFORGE_ENGINE": "",
            "ENVFORGE_STAND_IN": load_settings().stand_in,
            "ENVFORGE_TORCH_INDEX": NOTHING_LISTENS,
            "ENVFORGE_PADDLE_INDEX": NOTHING_LISTENS,
            **env,
        }

    @property
    def become(self):
        """The start of a command that this person runs."""
        if self.uid == os.getuid():
            return ()
        gid = self.home.stat().st_gid
        return (shutil.which("setpriv"), f"--reuid={self.uid}", f"--regid={gid}", "--clear-groups")

    def execute(self, *command, cwd=None, env=(), **options):
        return execute(*self.become, *command, cwd=cwd or self.project, env=self.env | dict(env), **options)

    def command(self, *command, env=()):
        """For Popen."""
        variables = (f"{key}={value}" for key, value in (self.env | dict(env)).items())
        return [*self.become, "/usr/bin/env", f"--chdir={self.project}", *variables, *map(str, command)]

    def in_folder(self, name):
        """The same person, in another project."""
        other = copy.copy(self)
        other.project = self.home / name
        return other

    def envforge(self, *arguments, **options):
        return self.execute(*self.program, *arguments, **options)

    def ask_engine(self, *arguments):
        return self.execute(self.engine, *arguments, cwd=self.home).ok().out.strip()

    def own(self, folder):
        execute("chown", "--recursive", f"--reference={self.home}", folder).ok()
        return folder

    def write(self, path, text):
        """The path is taken from the project."""
        path = self.project / path
        first_new = next((one for one in reversed(path.parents) if not one.exists()), path)
        write(path, text)
        self.own(first_new)
        return path

    def start_project(self, spec=SPEC):
        setuptools_project(self.project, "my-ops")
        write(self.project / "call.py", "import my_ops\nprint(my_ops.answer())\n")
        write(self.project / "envforge.yaml", spec)
        self.own(self.project)


def _installed_in(venv, *others):
    """With the system's Python, since the suite's own may be in a home folder that others cannot read."""
    execute(UV, "venv", "--python=/usr/bin/python3", venv).ok()
    source = copy_of_checkout(venv.with_name("source"))
    execute(
        UV, "pip", "install", "--link-mode=copy", "--compile-bytecode", "--python", venv, source, *others
    ).ok()
    return (venv / "bin/envforge",)


@contextmanager
def docker_account(engine, uid=0):
    engine.copy_in(load_settings().stand_in)
    # pytest's own folders are closed to other accounts.
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        program = _installed_in(home / "venv") if uid else ENVFORGE
        execute("chown", "--recursive", f"{uid}:{uid}", home).ok()
        person = Account(home, uid, "docker", program, {"DOCKER_HOST": engine.env["DOCKER_HOST"]})
        person.start_project()
        engine.folder.chmod(0o755)
        yield person


def suite_account(home):
    """Whoever runs the tests, with the engine that the other tests use."""
    socket = docker("context", "inspect", "--format={{.Endpoints.docker.Host}}")
    person = Account(home, os.getuid(), "docker", ENVFORGE, {"DOCKER_HOST": socket})
    person.start_project()
    return person


@contextmanager
def podman_account():
    """A new account, with Podman and Apptainer from conda-forge, and with no Docker program on its PATH."""
    require_root("create an account")
    with ExitStack() as stack:
        top = Path(tempfile.mkdtemp(prefix="envforge-", dir="/var/tmp"))
        stack.callback(execute, "rm", "-rf", top)
        top.chmod(0o755)
        name, home = f"envforge-test-{os.getpid()}", top / "home"
        execute("/usr/sbin/useradd", "--create-home", f"--home-dir={home}", name).ok()  # with subordinate IDs
        stack.callback(execute, "/usr/sbin/userdel", "--force", name)
        execute(sys.executable, REPOSITORY / "scripts/install_test_tools.py", top / "podman").ok()
        program = _installed_in(top / "venv", "podman-compose")
        _link_all_but_docker(top / "bin")
        (top / "bin/podman-compose").symlink_to(top / "venv/bin/podman-compose")
        env = {
            "PATH": f"{top}/podman/bin:{top}/bin",
            "USER": name,
            "LOGNAME": name,
            "XDG_RUNTIME_DIR": str(home / "run"),
            "TMPDIR": str(home / "tmp"),
            "PODMAN_IGNORE_CGROUPSV1_WARNING": "1",
        }
        person = Account(home, pwd.getpwnam(name).pw_uid, "podman", program, env)
        (home / "run").mkdir(0o700)
        (home / "tmp").mkdir()
        configure_podman(person)
        shutil.copy(top / "podman/etc/containers/policy.json", home / ".config/containers")
        person.own(home)
        stack.callback(_stop_podman, person)
        person.start_project()
        script = 'docker save "$0" | "$@"'
        execute("sh", "-ec", script, load_settings().stand_in, *person.command("podman", "load")).ok()
        yield person


def _link_all_but_docker(folder):
    folder.mkdir()
    for path in Path("/usr/bin").iterdir():
        if "docker" not in path.name:
            (folder / path.name).symlink_to(path)


def configure_podman(person, **engine_settings):
    """As docs/how-to/podman.md says for conda-forge's Podman, which here belongs to root."""
    prefix = person.home.with_name("podman")
    sections = {
        "containers": {"init_path": f"{prefix}/bin/tini", "netns": "host"},
        "network": {
            "default_rootless_network_cmd": "slirp4netns",
            "network_config_dir": str(person.home / "networks"),
        },
        "engine": {
            "pull_policy": "never",
            "compose_providers": ["podman-compose"],
            "exit_command_delay": 10,  # or a process for each check would outlive the account
            **engine_settings,
        },
    }
    lines = []
    for section, settings in sections.items():
        lines += [f"[{section}]", *(f"{key} = {json.dumps(value)}" for key, value in settings.items())]
    person.write(person.home / ".config/containers/containers.conf", "\n".join(lines) + "\n")


def _stop_podman(person):
    person.execute("podman", "rm", "--all", "--force", "--time=0", cwd="/")
    # Podman leaves a process behind that holds the user namespace. The account is the test's own.
    for process in execute("pgrep", "--uid", person.uid).out.split():
        execute("sh", "-c", 'kill -KILL "$0"', process)


def do_the_main_job(person):
    """Builds, verifies, edits and rebuilds. Returns the progress of the build."""
    built = person.envforge("build", "--json").ok()
    assert built.statuses == statuses(None) | OWN_CHECKS
    assert person.envforge("run", "--", "python", "call.py").ok().out == "42\n"
    write(person.project / "csrc/op.cpp", module_source("_C", half=50))
    rebuilt = person.envforge("run", "--", "sh", "-ec", "envforge-rebuild; python call.py | tee answer").ok()
    assert rebuilt.out.endswith("Rebuilt my-ops.\n100\n")
    assert (person.project / "answer").stat().st_uid == person.uid
    return built.err
