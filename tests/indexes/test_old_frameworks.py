"""Old releases, installed by hand as people do: they fail, and the doctor and `explain` say why."""

import json
import shutil
import sys

import pytest
from support.cli import envforge, execute
from support.failures import explained
from uv import find_uv_bin

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.version_info >= (3, 12), reason="they have no wheels for this Python"),
]


@pytest.fixture
def python_with(tmp_path):
    def install(*packages):
        execute(find_uv_bin(), "venv", f"--python={sys.executable}", tmp_path / "env").ok()
        execute(find_uv_bin(), "pip", "install", "--no-cache", f"--python={tmp_path}/env", *packages).ok()
        return tmp_path / "env/bin/python"

    yield install
    shutil.rmtree(tmp_path / "env")  # it takes gigabytes


def finding_of(python, id="framework", env=None):
    checks = json.loads(envforge("doctor", "--json", "--python", python, env=env).out)["checks"]
    return next(check for check in checks if check["id"] == id)


def test_paddle_2_5_1_with_no_openssl_1_1_is_explained_by_its_import_error(python_with):
    if execute(sys.executable, "-c", "import ctypes; ctypes.CDLL('libssl.so.1.1')").status == 0:
        pytest.skip("this machine has OpenSSL 1.1")
    python = python_with("paddlepaddle-gpu==2.5.1")
    log = execute(python, "-c", "import paddle").err
    assert "Can not import paddle core" in log
    assert explained(log) == ["openssl-1.1"]
    assert "Upgrade to 2.5.2" in finding_of(python)["remedy"]


def test_torch_2_1_without_its_caps(python_with):
    python = python_with("torch==2.1.2", "numpy>=2", "setuptools==70.0.0")
    log = execute(python, "-c", "import torch.utils.cpp_extension").err
    assert explained(log) == ["numpy-2", "newer-setuptools"]
    finding = finding_of(python)
    assert finding["status"] == "failed"
    assert '"numpy<2"' in finding["remedy"]


def test_torch_2_5_with_other_cuda_libraries_on_the_library_path(python_with, tmp_path):
    python = python_with("torch==2.5.1", "numpy")
    (own,) = tmp_path.glob("env/lib/*/site-packages/nvidia")
    older = ("nvidia-cudnn-cu12==9.0.0.312", "nvidia-nvjitlink-cu12==12.1.105")
    execute(
        find_uv_bin(),
        "pip",
        "install",
        "--no-cache",
        "--no-deps",
        f"--python={python}",
        f"--target={tmp_path}/env/old",
        *older,
    ).ok()
    assert finding_of(python, "libraries")["status"] == "passed"

    env = {"LD_LIBRARY_PATH": f"{tmp_path}/env/old/nvidia/cudnn/lib"}
    log = execute(python, "-c", "import torch; torch.backends.cudnn.version()", env=env).err
    assert explained(log) == ["torch-foreign-cudnn"]
    detail = finding_of(python, "libraries", env)["detail"]
    assert detail.endswith(f"parts from {env['LD_LIBRARY_PATH']}, loads, but torch was built for 9.1.0")

    env = {"LD_LIBRARY_PATH": f"{tmp_path}/env/old/nvidia/nvjitlink/lib"}
    assert explained(execute(python, "-c", "import torch", env=env).err) == ["toolkit-shadows-wheel"]

    # These copies are of the same release, so torch itself does not complain.
    (toolkit := tmp_path / "env/toolkit").mkdir()
    copy = shutil.copy(own / "nvjitlink/lib/libnvJitLink.so.12", toolkit)
    finding = finding_of(python, "libraries", {"LD_LIBRARY_PATH": str(toolkit)})
    assert finding["detail"].endswith(f"libcusparse.so.12 with {copy}")
    assert (explained(finding["detail"]), finding["remedy"][-9:]) == (["toolkit-shadows-wheel"], "it works.")
    copy = shutil.copy(own / "cublas/lib/libcublasLt.so.12", toolkit)
    assert finding_of(python, "libraries", {"LD_PRELOAD": str(copy)})["detail"].endswith(
        f"libcublas.so.12 with {copy}"
    )
