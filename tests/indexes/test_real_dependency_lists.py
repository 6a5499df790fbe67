"""Dependency lists as projects really have them, locked from the real indexes."""

from pathlib import Path

import yaml
from support.cli import write

SETUP_PY = """
import torch
from setuptools import setup
from setuptools.command.build_py import build_py

class Build(build_py):
    pass

open("written-by-setup.txt", "w").close()
assert torch.__version__ == "0"
setup(name="ours", install_requires=open("requirements.txt").read().split(), extras_require={"a": ["idna"]})
"""


def locked():
    (environment,) = yaml.safe_load(Path("envforge.lock").read_text())["environments"].values()
    return {
        one["name"]: str(one["version"]) for one in environment["platforms"]["linux/amd64"]["pip"]["packages"]
    }


def test_what_a_setup_py_computes_is_locked_and_follows_its_files(cli):
    write("setup.py", SETUP_PY)
    write("requirements.txt", "six==1.16.0")
    write("envforge.yaml", "packages: {pip: ['.[a]']}")
    cli("lock").ok()
    assert locked()["six"] == "1.16.0" and "idna" in locked()
    assert not Path("written-by-setup.txt").exists()
    cli("lock", "--locked").ok()
    write("requirements.txt", "six==1.15.0")
    cli("lock", "--locked").fails(2, "the pip packages")
    cli("lock").ok()
    assert locked()["six"] == "1.15.0"

    write("setup.py", f"raise SystemExit('no GPU')\n{SETUP_PY}")
    assert "cannot get the dependencies from setup.py: no GPU" in cli("lock").ok().err


def test_another_tools_lock_gives_the_versions_but_no_packages(cli):
    def write_lock(six):
        pins = [("six", six), ("six", "1.10.0"), ("idna", "3.4"), ("debugpy", "0.0.1")]
        write("uv.lock", "".join(f'[[package]]\nname = "{name}"\nversion = "{v}"\n' for name, v in pins))

    write("envforge.yaml", "packages: {pip: [six>1.11], versions_from: uv.lock}")
    for version in ("1.16.0", "1.15.0"):
        write_lock(version)
        cli("lock").ok()
        assert locked()["six"] == version and "idna" not in locked()


def test_the_package_that_needs_the_other_framework_is_named_and_the_remedy_works(cli):
    spec = "python: 3.11\npaddle: 3.3\npackages:\n  pip:\n    - six\n    - torchmetrics\n"
    write("envforge.yaml", spec)
    cli("lock").fails(2, "envforge.yaml:6:7: torchmetrics depends on torch", "add `torch` to `packages.pip`")
    write("envforge.yaml", f"{spec}    - torch\n")
    cli("lock").ok()
    assert {"torch", "paddlepaddle"} <= locked().keys()
