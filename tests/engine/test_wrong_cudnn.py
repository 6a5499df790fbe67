"""The classic case: the right cuDNN in a conda environment, a wrong one in the system's folder, and no root.

Everything is real. It runs on Debian 11, since Paddle 2.1 imports on nothing newer.
"""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from support.cli import REPOSITORY, docker, execute

from envforge.host.settings import load_settings
from envforge.setup.system import mmdebstrap

pytestmark = pytest.mark.slow

IMAGE = "envforge/test-debian:11"
USER = 4242
FOR_DEBIAN_11 = "export CONDA_OVERRIDE_GLIBC=2.31; unset UV_CONSTRAINT"
SAYS_ITS_CUDNN = "import paddle; print(paddle.device.get_cudnn_version())"


@dataclass
class Server:
    conda: object
    system_cudnn: Path

    def create(self, name, conda_packages, pip_packages):
        script = f"""{FOR_DEBIAN_11}
            conda create -qy --copy --prefix=./{name} {conda_packages}
            uv pip install -q --python=./{name} --python-platform=x86_64-manylinux_2_31 {pip_packages}"""
        self.conda.run("sh", "-ec", script).ok()
        docker("run", "--rm", "--pull=never", *self.mounts, IMAGE, "chown", "-R", USER, f"/workspace/{name}")

    def shell(self, *lines):
        user = (f"--user={USER}", "--env=HOME=/tmp", "--network=none", "--shm-size=1g")
        return execute(
            "docker", "run", "--rm", "--pull=never", *user, *self.mounts, IMAGE, "sh", "-ec", "\n".join(lines)
        )

    def doctor(self, name, *before):
        command = "/workspace/own/bin/python -m envforge doctor --json"
        result = self.shell(*before, "cd /envforge", f"{command} --python /workspace/{name}/bin/python")
        return result.status, {check["id"]: check for check in json.loads(result.out)["checks"]}

    def paddles_cudnn(self, name, *before):
        return self.shell(*before, f"/workspace/{name}/bin/python -c '{SAYS_ITS_CUDNN}'").ok().out.split()[-1]

    @property
    def mounts(self):
        return (
            f"--volume={self.conda.folder}:/workspace",
            f"--volume={self.system_cudnn}/lib:/usr/local/cuda/lib64:ro",
            f"--volume={REPOSITORY}:/envforge:ro",
        )


@pytest.fixture(scope="module")
def server(conda, old_cudnn, tmp_path_factory):
    archive = tmp_path_factory.mktemp("debian") / "base.tar"
    mmdebstrap("--variant=minbase", "--include=libgomp1", "bullseye", archive, settings=load_settings())
    docker("import", archive, IMAGE)
    conda.folder.chmod(0o755)
    shutil.copy(REPOSITORY / "pyproject.toml", conda.folder)
    server = Server(conda, old_cudnn)
    server.create("own", "python=3.11", "--requirements=pyproject.toml")
    yield server
    docker(
        "run",
        "--rm",
        "--pull=never",
        *server.mounts,
        IMAGE,
        "sh",
        "-c",
        "cd /workspace; rm -rf own recent early",
    )


def test_paddle_2_6_loads_the_systems_cudnn_until_the_remedy_is_applied(server):
    server.create(
        "recent", "python=3.10 cudatoolkit=11.8 cudnn=8.9", "paddlepaddle-gpu==2.6.2 setuptools 'numpy<2'"
    )
    assert server.paddles_cudnn("recent") == "8201"

    status, found = server.doctor("recent")
    assert (status, found["libraries"]["status"], found["cudnn"]["status"]) == (1, "failed", "failed")
    for cause in (
        "cuDNN 8.2.1 loaded; paddle 2.6.2 was built for 8.6.0",
        "the first that it finds is /usr/local/cuda/lib64/libcudnn.so",
        "cuDNN 8.9.7 in /workspace/recent/lib would work, but is not in any of those places",
    ):
        assert cause in found["cudnn"]["detail"]
    assert {(c["version"], c["loaded"]) for c in found["cudnn"]["candidates"]} == {
        ("8.2.1", True),
        ("8.9.7", False),
    }

    remedy = found["libraries"]["commands"]
    assert server.paddles_cudnn("recent", *remedy) == "8907"
    status, found = server.doctor("recent", *remedy)
    assert (status, found["cudnn"]["status"]) == (0, "passed")


def test_paddle_2_1_ignores_the_variables_and_gets_a_remedy_without_them(server):
    server.create(
        "early",
        "python=3.8 cudatoolkit=10.2 cudnn=7.6.5",
        "paddlepaddle-gpu==2.1.2 setuptools 'protobuf<3.21' 'numpy<1.20'",
    )
    usual_advice = "export LD_LIBRARY_PATH=/workspace/early/lib FLAGS_cudnn_dir=/workspace/early/lib"
    assert server.paddles_cudnn("early", usual_advice) == "8201"

    status, found = server.doctor("early")
    assert (status, found["cudnn"]["status"]) == (1, "failed")
    assert "Before 2.2 that folder is hard-coded to come first" in found["cudnn"]["detail"]
    remedy = found["libraries"]["commands"]
    offered = " ".join([found["libraries"]["remedy"], *remedy])
    assert "LD_LIBRARY_PATH" not in offered
    assert "FLAGS_cudnn_dir" not in offered

    server.shell(*remedy).ok()
    assert server.paddles_cudnn("early") == "7605"
    status, found = server.doctor("early")
    assert (status, found["cudnn"]["status"]) == (0, "passed")
