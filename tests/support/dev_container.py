"""Working with a project's long-lived container."""

import contextlib
import subprocess

from support import faults
from support.cli import ENVFORGE, docker, envforge

WAIT_FOR_HEADERS = "while pgrep -x envforge-pch >/dev/null; do sleep 0.2; done"


@contextlib.contextmanager
def stopping_afterwards(folder):
    try:
        yield folder
    finally:
        envforge("stop", folder).ok()


def in_container(script, **options):
    return envforge("exec", "--", "bash", "-ec", script, **options)


def container_id():
    return in_container("cat /etc/hostname /proc/1/stat | cut -d ' ' -f 1,22").ok().out


def programs():
    return sorted(in_container("exec ps -e -o comm=").ok().out.split())


@contextlib.contextmanager
def in_background(script, **options):
    """Yields envforge's process, once the script has printed a line."""
    command = [*ENVFORGE, "exec", "--", "bash", "-c", script]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            assert process.stdout.readline()
            yield process
        finally:
            process.kill()


def containers_of(project):
    return docker(
        "ps", "--all", "--quiet", f"--filter=label=com.docker.compose.project={project.instance}"
    ).split()


def wait_until(condition, seconds=20):
    faults.wait_until(condition, seconds)
