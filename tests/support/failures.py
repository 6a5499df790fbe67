"""Making a failure happen in an image, and asking `explain` about what it printed."""

import json

from envforge.explain.match import explain_text
from envforge.render.runtime_files import RUNTIME
from support.cli import execute

TOOLS = json.dumps({"python": "/opt/env/bin/python", "writable": ["/workspace"], "cuda_tools": []})


def explained(log):
    return [one.id for one in explain_text(log)]


def in_image(built, script, *flags):
    """With Docker's own defaults, and the probes in /runtime. Standard error comes with the output."""
    command = [
        "docker",
        "run",
        "--rm",
        "--pull=never",
        "--network=none",
        f"--volume={RUNTIME}:/runtime:ro",
        *flags,
    ]
    return execute(*command, built.image, "bash", "-ec", f"exec 2>&1; cd /tmp\n{script}")


def online(built, script):
    """As `envforge run` has it, with this machine's way to the indexes."""
    return built.run("bash", "-ec", f"exec 2>&1; cd /tmp\n{script}")
