"""The command line that runs a program in a running container."""

from collections.abc import Iterable


def exec_command(
    program: str, container: str, *, tty: bool, workdir: str, variables: Iterable[str]
) -> list[str]:
    """A variable that is only named gets its value from the client's environment, and stays out of `ps`."""
    command = [program, "exec", "--interactive", f"--workdir={workdir}"]
    if tty:
        # By default, Ctrl-P would be held back as the start of the keys that detach.
        command += ["--tty", "--detach-keys=ctrl-^,ctrl-^"]
    return [*command, *(f"--env={variable}" for variable in variables), container]
