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


def framework_finding(python):
    checks = json.loads(envforge("doctor", "--json", "--python", python).out)["checks"]
    return next(check for check in checks if check["id"] == "framework")


def test_paddle_2_5_1_with_no_openssl_1_1_is_explained_by_its_import_error(python_with):
    if execute(sys.executable, "-c", "import ctypes; ctypes.CDLL('libssl.so.1.1')").status == 0:
        pytest.skip("this machine has OpenSSL 1.1")
    python = python_with("paddlepaddle-gpu==2.5.1")
    log = execute(python, "-c", "import paddle").err
    assert ("Can not import paddle core" in log, explained(log)) == (True, ["openssl-1.1"])
    assert "Upgrade to 2.5.2" in framework_finding(python)["remedy"]


def test_torch_2_1_without_its_caps(python_with):
    python = python_with("torch==2.1.2", "numpy>=2", "setuptools==70.0.0")
    log = execute(python, "-c", "import torch.utils.cpp_extension").err
    assert explained(log) == ["numpy-2", "newer-setuptools"]
    finding = framework_finding(python)
    assert (finding["status"], '"numpy<2"' in finding["remedy"]) == ("failed", True)
