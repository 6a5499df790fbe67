"""The data against the real wheels and conda packages, and a framework's index that lacks something."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from support.cli import REPOSITORY, write
from support.packages import locked, publish, serving
from support.plans import plan_of

from envforge.frameworks.data import own_releases
from envforge.host.settings import load_settings
from envforge.lock.catalog import WheelCatalog
from envforge.plan import cuda
from envforge.plan.archs import refused_archs
from envforge.plan.compat_data import cuda_facts
from envforge.plan.source.recipes import recipes_of

NEWEST_OF_EACH = list({version.rpartition(".")[0]: version for version in own_releases("torch")}.values())
FROM_SOURCE = f"build_from_source: {{ref: '{'a' * 40}'}}\n"


@pytest.fixture
def index(tmp_path, monkeypatch, wheels):
    with serving(tmp_path / "index") as server:
        server.root = tmp_path / "index"
        monkeypatch.setenv("ENVFORGE_TORCH_INDEX", server.url)
        monkeypatch.setenv("ENVFORGE_PADDLE_INDEX", server.url)
        yield server


@pytest.mark.parametrize(
    "version", [v if v == "2.6.0" else pytest.param(v, marks=pytest.mark.slow) for v in NEWEST_OF_EACH]
)
def test_the_limits_of_a_release_are_those_in_its_wheel(workspace, version):
    catalog = WheelCatalog(load_settings)
    file = catalog.on_index(None, "torch", lambda found: str(found) == version)[-1]
    with catalog._opened(file.location) as wheel:

        def text(ending):
            return wheel.read(next(name for name in wheel.namelist() if name.endswith(ending))).decode()

        builder, package = text("utils/cpp_extension.py"), text("public/cuda.cmake")
        selector = text("select_compute_arch.cmake")
    supported = re.findall(r"'([\d.af]+)'", re.search(r"supported_arches = \[(.*?)\]", builder, re.DOTALL)[1])
    number = re.search(r'arch_name MATCHES "(\^.*)"', selector)[1].replace("\\\\", "\\")
    taken = {arch for arch in supported if re.match(number, arch)}
    wheels, sources = (plan_of(f"torch: {version}\n{more}").framework for more in ("", FROM_SOURCE))
    assert refused_archs(wheels) == cuda_facts().archs.keys() - supported
    assert refused_archs(sources) == cuda_facts().archs.keys() - taken
    if "CUDA::nvToolsExt" in package:
        assert "<12.9" in [row.cuda for row in recipes_of("torch").limits if row.covers(version)]


@pytest.mark.parametrize("offered", [["2.11.0"], ["2.11.0", "2.11.1"]])
def test_torchaudio_is_the_earlier_one_where_the_index_lacks_the_later(index, lock, offered):
    publish(index.root, "torch", "2.13.0+cu126", path="cu126")
    for version in offered:
        publish(index.root, "torchaudio", f"{version}+cu126", path="cu126")
    spec = "torch: {version: 2.13.0, with: torchaudio}\ncuda: {version: 12.6, from: nvidia-image}"
    lock(spec).ok()
    assert locked("pip")["torchaudio"]["version"] == f"{offered[-1]}+cu126"
    lock(spec, "--locked").ok()


def test_a_paddle_release_that_only_its_own_index_has_can_be_named(index, lock):
    version = {"paddle/version/__init__.py": "cuda_version = '13.0'\n"}
    publish(index.root, "paddlepaddle_gpu", "3.4.0", path="packages/stable/cu130", files=version)
    folder = index.root / "packages/stable/cu130"
    (folder / "paddlepaddle_gpu").rename(folder / "paddlepaddle-gpu")
    lock("paddle: 3.4.0\ncuda: {version: 13.0, from: nvidia-image}").ok()
    assert locked("pip")["paddlepaddle-gpu"]["index"] == "paddle-stable-cu130"


@pytest.mark.parametrize("has_password", [False, True], ids=["missing", "forbidden"])
def test_a_file_host_that_fails_is_named_with_the_frameworks_setting(index, lock, tmp_path, has_password):
    name = "torch-2.6.0+cpu-py3-none-any.whl"
    with serving(tmp_path / "files", has_password=has_password) as files:
        write(
            index.root / "cpu/torch/index.html",
            f'<a href="http://localhost:{files.server_port}/{name}">a</a>',
        )
        result = lock("torch: 2.6.0")
    result.fails(3, f"cannot download {name} from localhost")
    assert "`torch_index`" in result.err
    assert "pip_index" not in result.err


def test_a_source_build_gets_the_openmp_build_of_openblas(lock):
    lock(f"torch: 2.6\n{FROM_SOURCE}").ok()
    assert "-openmp_" in locked("conda")["libopenblas"]["file"]


@pytest.mark.slow
def test_a_spec_can_still_ask_for_the_pthreads_build(lock):
    lock(f"torch: 2.6\n{FROM_SOURCE}packages: {{conda: ['libopenblas * pthreads*']}}").ok()
    assert "-pthreads_" in locked("conda")["openblas"]["file"]


def test_a_released_lock_keeps_its_openblas_until_that_is_upgraded(cli):
    for suffix in ("yaml", "lock"):
        shutil.copy(REPOSITORY / f"tests/offline/released/1/source.{suffix}", f"envforge.{suffix}")
    text, before = Path("envforge.lock").read_text(), locked("conda")
    cli("lock").ok()
    assert Path("envforge.lock").read_text() == text

    assert "pthreads" not in cli("lock", "--upgrade", "openblas").ok().err
    after = locked("conda")
    assert "-openmp_" in after["libopenblas"]["file"]
    assert {name for name in before if before[name] != after.get(name)} <= {
        "openblas",
        "libopenblas",
        "_openmp_mutex",
    }


@pytest.mark.slow
def test_a_lock_from_before_nccl_was_asked_for_gains_it_and_keeps_its_pins(lock, monkeypatch):
    def without_nccl(*arguments):
        requests = packages(*arguments)
        return replace(requests, conda=tuple(r for r in requests.conda if r.name != "nccl"))

    spec, packages = f"paddle: 2.6.2\ncuda: 11.8\n{FROM_SOURCE}", cuda._packages
    with monkeypatch.context() as earlier:
        earlier.setattr(cuda, "_packages", without_nccl)
        lock(spec).ok()
    before = locked("conda")
    lock(spec).ok()
    after = locked("conda")
    assert after.keys() - before.keys() == {"nccl"}
    assert before.items() <= after.items()
