"""Builds that the data does not have, and the script that brings the data up to date."""

import shutil
import sys
from pathlib import Path

import pytest
import yaml
from support.cli import REPOSITORY, execute, write
from support.packages import NOTHING_LISTENS, locked, make_wheel, publish, serving, sha256

from envforge.frameworks.data import FOLDER
from envforge.plan import releases
from envforge.plan.compat_data import known_releases

NIGHTLY = "torch: {from: nightly, with: torchvision}"


@pytest.fixture
def index(tmp_path, monkeypatch, wheels):
    with serving(tmp_path / "index") as server:
        server.root = tmp_path / "index"
        monkeypatch.setenv("ENVFORGE_TORCH_INDEX", server.url)
        monkeypatch.setenv("ENVFORGE_PADDLE_INDEX", server.url)
        yield server


def publish_nightly(index, day, *, with_companion=True):
    torch = f"2.99.0.dev202612{day}"
    publish(index.root, "torch", f"{torch}+cpu", path="nightly/cpu")
    if with_companion:
        publish(index.root, "torchvision", f"0.99.0.dev202612{day}+cpu", [f"torch=={torch}"], "nightly/cpu")


def test_a_real_release_that_is_newer_than_the_data_is_read_from_its_wheel(cli, lock, monkeypatch):
    def to_2_5(name, added):
        return {v: row for v, row in known_releases(name, added).items() if v.startswith(("2.4.", "2.5."))}

    monkeypatch.setattr(releases, "known_releases", to_2_5)
    lock("torch: {version: 2.6, with: torchvision}\ncuda: auto").ok()
    assert [locked("pip")[name]["version"] for name in ("torch", "torchvision")] == ["2.6.0", "0.21.0"]
    assert "cudnn" not in locked("conda")

    monkeypatch.setenv("ENVFORGE_PIP_INDEX", NOTHING_LISTENS)
    environment = cli("plan", "--json").ok().environment
    assert (environment["cuda"], environment["cudnn"]) == ("12.4", "9.1.0.70")
    cli("lock", "--locked").ok()


def test_a_nightly_is_the_newest_that_has_its_companion_and_never_a_release(index, lock, wheels):
    make_wheel(wheels, "torch", "3.0.0+cpu")
    publish_nightly(index, 10)
    publish_nightly(index, 11, with_companion=False)
    lock(NIGHTLY).ok()
    assert locked("pip")["torch"]["version"] == "2.99.0.dev20261210+cpu"
    assert locked("pip")["torchvision"]["index"] == "pytorch-nightly-cpu"
    assert "://" not in Path("envforge.lock").read_text()


def test_an_expired_nightly_says_how_to_move_on(index, lock):
    publish_nightly(index, 10)
    lock(NIGHTLY).ok()
    shutil.rmtree(index.root)
    publish_nightly(index, 20)
    lock(NIGHTLY, "--locked").ok()

    grown = f"{NIGHTLY}\npackages: {{pip: [six]}}"
    assert "Run `envforge lock --upgrade torch` to get a newer nightly" in lock(grown).err
    lock(grown, "--upgrade", "torch").ok()
    assert locked("pip")["torchvision"]["version"] == "0.99.0.dev20261220+cpu"

    result = lock("torch: {version: 2.99.0.dev20261210, from: nightly}")
    result.fails(2, "has expired", "dev20261220")


def test_a_nightly_in_a_wheel_folder_outlives_its_index(index, lock, wheels):
    make_wheel(wheels, "torch", "2.99.0.dev20261210+cu132", ["triton==3.99.0+git1234567"])
    make_wheel(wheels, "triton", "3.99.0+git1234567")
    lock("torch: {from: nightly}\ncuda: 13.2").ok()
    assert locked("pip")["triton"]["version"] == "3.99.0+git1234567"


def test_a_named_index_gives_the_build_that_the_spec_asks_for(index, lock, cli):
    cuda = {"torch/version.py": "cuda: Optional[str] = '12.4'\n"}
    wheel = publish(index.root, "torch", "2.6.0+ours", ["nvidia-cudnn-cu12==9.1.0.70"], "team", files=cuda)
    spec = f"torch: {{from: '{index.url}/team'}}"
    assert "It is built for CUDA 12.4. Write `cuda: 12.4`." in lock(spec).err
    lock(f"{spec}\ncuda: auto").ok()
    assert locked("pip")["torch"]["sha256"] == sha256(wheel)
    assert cli("plan", "--json").environment["cudnn"] == "9.1.0.70"
    assert "libcublas-dev" in locked("conda"), "the wheel does not bring it"


def test_paddles_own_index_is_asked_for_the_specs_cuda(index, lock):
    version = {"paddle/version/__init__.py": "cuda_version = '12.9'\ncudnn_version = '9.9.0'\n"}
    publish(index.root, "paddlepaddle-gpu", "3.99.0", path="packages/stable/cu129", files=version)
    lock("paddle: 3.99\ncuda: 12.9").ok()
    assert locked("pip")["paddlepaddle-gpu"]["index"] == "paddle-stable-cu129"
    assert locked("conda")["cudnn"]["version"].startswith("9.")


def test_a_wheel_file_is_locked_again_when_it_is_rebuilt(lock, workspace):
    wheel = make_wheel(workspace / "my wheels", "torch", "2.99.0a0+git1234567", ["six"])
    spec = f"torch: {{from: 'my wheels/{wheel.name}'}}"
    lock(spec).ok()
    assert "six" in locked("pip")
    make_wheel(wheel.parent, "torch", "2.99.0a0+git1234567", code="changed = True")
    assert lock(spec, "--locked").status == 2
    lock(spec).ok()
    assert locked("pip")["torch"]["sha256"] == sha256(wheel)
    assert "six" not in locked("pip")
    write(wheel, wheel.read_bytes()[:100])
    assert "is not a complete wheel" in lock(spec).err


def test_the_script_adds_a_release_and_keeps_what_it_cannot_read(index, tmp_path):
    before = write(tmp_path / "torch/releases.yaml", (FOLDER / "torch/releases.yaml").read_text()).read_text()
    requires = ["nvidia-cudnn-cu13==9.99.0.1", "cuda-toolkit[cublas,cufft,cusolver,cusparse,nvrtc]==13.3.1"]
    publish(index.root, "torch", "2.99.0", requires, "simple")
    publish(index.root, "torchvision", "0.99.0", ["torch==2.99.0"], "simple")
    publish(index.root, "torch", "2.99.0+cu129", ["nvidia-cudnn-cu12==9.98.0.1"], "cu129")
    script = (sys.executable, REPOSITORY / "scripts/update_data.py", "torch", "--folder", tmp_path)
    execute(*script, env={"ENVFORGE_PIP_INDEX": f"{index.url}/simple"}).ok()
    rows = yaml.safe_load((tmp_path / "torch/releases.yaml").read_text())
    new = rows.pop("2.99.0")
    assert (new["pypi"], new["companions"]) == ("13.3", {"torchvision": "0.99.0"})
    assert new["wheels"]["13.3"] == {"cudnn": "9.99.0.1", "lacks": ["curand", "nccl"]}
    assert new["wheels"]["12.9"]["cudnn"] == "9.98.0.1"
    assert {v: row["wheels"] for v, row in rows.items()} == {
        v: row["wheels"] for v, row in yaml.safe_load(before).items()
    }
