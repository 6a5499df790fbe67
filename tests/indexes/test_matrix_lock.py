"""One lock for several variants and platforms, through the real solvers."""

import hashlib
import json
from pathlib import Path

import pytest
from support.cli import write
from support.packages import locked, make_wheel, publish, serving
from support.rendered import bundled

MACHINES = {"linux/amd64": ("linux-64", "x86_64"), "linux/arm64": ("linux-aarch64", "aarch64")}
CONDA = {
    "python": ("3.11.9", "3.12.1"),
    **dict.fromkeys(("gcc", "gxx"), ("13.1", "14.1")),
    **dict.fromkeys(("conda", "gdb", "ninja", "cmake", "ccache", "git", "make", "mold"), ("1",)),
    **dict.fromkeys(("libstdcxx", "libgomp", "binutils"), ("1",)),
}


def test_variants_share_their_pins_and_a_new_one_takes_theirs(lock, wheels):
    spec = "packages: {pip: [envforge-test-a]}\nmatrix: {compiler: [%s]}"
    make_wheel(wheels, "envforge-test-a", "1.0")
    said = lock(spec % "gcc, gcc-13").ok().err
    assert [line for line in said.splitlines() if line.endswith("...")] == [
        "lock the tools of gcc ...",
        "lock conda packages of gcc ...",
        "lock pip packages of gcc ...",
        "lock conda packages of gcc-13 ...",
    ]

    def versions():
        return [
            locked("pip", variant=name)["envforge-test-a"]["version"] for name in ("gcc", "gcc-13", "gcc-14")
        ]

    make_wheel(wheels, "envforge-test-a", "2.0")
    assert lock(spec % "gcc, gcc-13, gcc-14").ok().err == ""
    assert versions() == ["1.0", "1.0", "1.0"]
    lock(spec % "gcc, gcc-13, gcc-14", "--upgrade=envforge-test-a", "--only=gcc-1*").ok()
    assert versions() == ["1.0", "2.0", "2.0"]


def test_pins_carry_over_when_a_list_is_added_even_one_variant_at_a_time(lock, wheels):
    spec = "packages: {pip: [envforge-test-a]}\n"
    make_wheel(wheels, "envforge-test-a", "1.0")
    lock(spec).ok()
    make_wheel(wheels, "envforge-test-a", "2.0")
    for flags in (["--only=py3.10"], []):
        lock(spec + "matrix: {python: [3.10, 3.11]}", *flags).ok()
    assert {locked("pip", variant=name)["envforge-test-a"]["version"] for name in ("py3.10", "py3.11")} == {
        "1.0"
    }
    assert "default:" not in Path("envforge.lock").read_text()


@pytest.fixture
def small_indexes(tmp_path, monkeypatch, wheels):
    """A conda channel, PyPI and PyTorch's index, with made-up packages for both processors."""
    root = tmp_path / "served"
    write(root / "conda-forge/noarch/repodata.json", json.dumps({"info": {"subdir": "noarch"}}))
    for subdir, machine in MACHINES.values():
        records = {
            f"{name}-{version}-0.conda": {
                **{"name": name, "version": version, "build": "0", "build_number": 0, "subdir": subdir},
                "depends": [f"__archspec 1 {machine}"],
                "sha256": hashlib.sha256(f"{subdir}{name}{version}".encode()).hexdigest(),
            }
            for name, versions in {**CONDA, f"sysroot_{subdir}": ("2.28",)}.items()
            for version in versions
        }
        repodata = {"info": {"subdir": subdir}, "packages.conda": records}
        write(root / f"conda-forge/{subdir}/repodata.json", json.dumps(repodata))
        tag = f"cp311-cp311-manylinux2014_{machine}"
        publish(root, "numpy", "2.0", path="simple", tag=tag)
        needs = ["for-arm; platform_machine == 'aarch64'"]
        publish(root, "torch", "2.5.1" + "+cpu" * (machine == "x86_64"), needs, tag=tag)
    for name in ("pip", "setuptools", "wheel", "debugpy", "for-arm"):
        publish(root, name, "1.0", path="simple")
    with serving(root) as server:
        monkeypatch.setenv("ENVFORGE_CONDA_MIRROR", server.url)
        monkeypatch.setenv("ENVFORGE_PIP_INDEX", f"{server.url}/simple")
        monkeypatch.setenv("ENVFORGE_PIP_EXTRA_INDEXES", "")
        monkeypatch.setenv("ENVFORGE_TORCH_INDEX", server.url)
        yield


def test_each_platform_is_locked_and_rendered_with_its_own_packages(lock, cli, small_indexes):
    lock("torch: 2.5.1").ok()
    before = locked("pip")
    lock("torch: 2.5.1\nplatforms: [linux/amd64, linux/arm64]").ok()
    assert locked("pip") == before
    cli("render", "--locked").ok()
    for platform, (subdir, machine) in MACHINES.items():
        conda, pip = (locked(section, platform=platform) for section in ("conda", "pip"))
        packages = [*conda.values(), *locked("tools", platform=platform).values()]
        assert {package["file"].partition("/")[0] for package in packages} == {subdir}
        assert f"sysroot_{subdir}" in conda
        assert all(pip[name]["file"].endswith(f"{machine}.whl") for name in ("torch", "numpy"))
        assert ("for-arm" in pip) == (machine == "aarch64")
        folder = Path(".devcontainer", "arm64" * (machine == "aarch64"))
        assert f"platform: {platform}" in (folder / "compose.yaml").read_text()
        torch = f"torch=={pip['torch']['version']} --hash=sha256:{pip['torch']['sha256']}"
        assert torch in bundled("locked/framework.txt", folder)
    assert bundled("locked/uv.txt") != bundled("locked/uv.txt", ".devcontainer/arm64")
