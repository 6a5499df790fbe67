"""Commands such as env and srun, which start the one that follows their own options."""

import re
from dataclasses import replace

from envforge.importer.launches.command_line import is_starter
from envforge.importer.shell.interpreter import Command
from envforge.runtime.common.variables import VARIABLE_NAME

PREFIXES = ("env", "exec", "nohup", "time", "sudo", "stdbuf", "nice", "setsid", "timeout", "command")
PREFIXES_WITH_EFFECT = (
    *("srun", "mpirun", "mpiexec", "horovodrun", "taskset", "numactl", "xvfb-run", "nsys", "ncu"),
    *("compute-sanitizer", "conda", "mamba", "micromamba", "uv", "poetry"),
)
SHELLS = ("bash", "sh", "zsh")


def after_prefix(command: Command) -> Command | None:
    env = dict(command.env)
    for index, word in enumerate(command.words[1:], 1):
        if assignment := re.fullmatch(rf"({VARIABLE_NAME})=(.*)", word, re.DOTALL):
            env[assignment[1]] = assignment[2]
        elif is_starter(word) or word in SHELLS or word.endswith((".py", ".sh")):
            return (
                replace(command, words=command.words[index:], env=env) if command.words[1] != "-v" else None
            )
    return None
