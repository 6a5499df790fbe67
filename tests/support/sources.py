"""Small source trees that build as torch and Paddle do, each a repository with a submodule."""

import json
import shutil
from pathlib import Path

from support.checks import skipping_all_but
from support.cli import execute, write
from support.extensions import commit

TREES = Path(__file__).parents[1] / "engine/sources"
SUBMODULES = {"torch": "third_party/sleef", "paddle": "third_party/glog"}
# The release whose compiler the `plain` image has, so that the layers before the source build are shared.
TORCH = "2.13.0"
ADDITION = "aten/src/ATen/native/BinaryOps.cpp"
CHECKS = ("versions", "source", "debug:source", "cpp-program")


def source_spec(framework, version, *, extra="", checks=CHECKS, **build):
    """The trees have too little in them for the other checks."""
    if framework == "torch":
        build["env"] = {"BLAS": "Eigen", **build.get("env", {})}
    head = f"name: test-source\npython: 3.11\ncompiler: gcc-14\n{framework}: {version}\n"
    return f"{head}build_from_source: {json.dumps(build)}\n{extra}\n{skipping_all_but(*checks)}"


def edit(path, old, new):
    assert old in path.read_text()
    write(path, path.read_text().replace(old, new, 1))


def repository(www, framework, version):
    """Makes www/FRAMEWORK, tagged with the version, with its submodule checked out. Returns the commit."""
    tree, path = www / framework, SUBMODULES[framework]
    shutil.copytree(TREES / framework, tree, ignore=shutil.ignore_patterns("__pycache__"))
    if framework == "torch":
        write(tree / "version.txt", f"{version}a0\n")
    commit(shutil.move(tree / path, www / Path(path).name))
    execute("git", "init", "--quiet", "--initial-branch=main", cwd=tree).ok()
    add = (
        "git",
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "--quiet",
        "add",
        www / Path(path).name,
        path,
    )
    execute(*add, cwd=tree).ok()
    # Relative to FRAMEWORK/.git, which is what a plain web server serves.
    url = ("git", "config", "--file=.gitmodules", f"submodule.{path}.url", f"../../{Path(path).name}/.git")
    execute(*url, cwd=tree).ok()
    return commit(tree, tag=f"v{version}")


def as_upstream(www, version):
    """torch, where a mirror of all GitHub would have it."""
    commit = repository(www, "torch", version)
    (www / "pytorch").mkdir(exist_ok=True)
    (www / "torch").rename(www / "pytorch/pytorch")
    return commit


def instead_of_github(server):
    return {"ENVFORGE_GIT_MIRRORS": f"https://github.com/={server.url}/"}


def archive(folder, framework="torch"):
    """The tree as a release's archive unpacks: with no git, and with its submodule filled."""
    shutil.copytree(TREES / framework, folder, ignore=shutil.ignore_patterns("__pycache__"))
    write(folder / ".gitmodules", f'[submodule "x"]\n\tpath = {SUBMODULES[framework]}\n\turl = ../x\n')
    return folder
