"""The launchers that have a name in the spec. Each takes a free port by itself."""

from packaging.version import Version

from envforge.formats.variables import Value
from envforge.plan.launch.model import BUILD_DIR
from envforge.plan.model import FrameworkPlan

LAUNCHER_OF = {"torch": "torchrun", "paddle": "paddle"}


def launcher_words(framework: FrameworkPlan, nproc: int) -> tuple[Value, ...]:
    if framework.name == "paddle":
        logs: Value = ("--log_dir=", BUILD_DIR, "/paddle-logs")
        return ("paddle.distributed.launch",), (f"--nproc_per_node={nproc}",), logs
    words = ["torch.distributed.run", f"--nproc_per_node={nproc}"]
    words += ["--rdzv_backend=c10d", "--rdzv_endpoint=127.0.0.1:0"]
    if Version(framework.version).major >= 2:
        # Or it waits minutes for a host name that does not resolve.
        words.append("--local_addr=127.0.0.1")
    return tuple((word,) for word in words)
