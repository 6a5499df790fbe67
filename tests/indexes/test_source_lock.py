"""What the lock holds of a source build, and when it moves."""

import re
from pathlib import Path

import pytest
import yaml
from support.cli import execute, snapshot, write
from support.extensions import commit
from support.packages import locked, serving
from support.rendered import bundled_files
from support.sources import TORCH, repository, source_spec


def source():
    lock = yaml.safe_load(Path("envforge.lock").read_text())
    return lock["environments"]["default"]["platforms"]["linux/amd64"]["source"]


def build_dir():
    return re.search(r"BUILD_DIR=\S+", Path(".devcontainer/Dockerfile").read_text())[0]


def test_a_branch_is_held_until_it_is_upgraded(cli, tmp_path):
    first = repository(tmp_path, "torch", TORCH)
    with serving(tmp_path) as git:
        build = {"repo": f"{git.url}/torch/.git", "ref": "main"}
        write("envforge.yaml", source_spec("torch", TORCH, **build))
        cli("render").ok()
        before = snapshot(tmp_path / "my-ops/.devcontainer") | bundled_files()
        second = commit(tmp_path / "torch")

        extra = "packages: {pip: [torch-optimizer==0.3.0]}"  # it depends on torch
        write("envforge.yaml", source_spec("torch", TORCH, extra=extra, **build))
        cli("render").ok()
        after = snapshot(tmp_path / "my-ops/.devcontainer") | bundled_files()
        assert {name for name in before if before[name] != after[name]} >= {"locked/pip.txt"}
        assert before["locked/source.txt"] == after["locked/source.txt"]
        old, new = (files["Dockerfile"].split(b"source_build.first_build") for files in (before, after))
        assert (len(old), old[0]) == (2, new[0]), "no step up to the framework's build may change"
        assert source()["commit"] == first
        assert "torch" not in locked("pip")
        assert {"sympy", "mpmath"} <= set(source()["built_with"])

        cli("lock", "--upgrade", "torch").ok()
        assert source().items() >= {"url": build["repo"], "ref": "main", "commit": second}.items()
        write("envforge.yaml", source_spec("torch", TORCH, **{**build, "ref": "nope"}))
        result = cli("lock")
    result.fails(2, "has no branch or tag `nope`")
    assert cli("lock").status == 3


def test_a_checkout_is_held_by_its_commit_and_not_by_its_edits(cli, tmp_path):
    first, tree = repository(tmp_path, "torch", TORCH), tmp_path / "torch"
    write("envforge.yaml", source_spec("torch", TORCH, repo="../torch"))
    cli("render").ok()
    write(tree / "new.cpp", "")
    cli("render", "--check").ok()
    assert source()["commit"] == first
    assert not any(
        str(tmp_path).encode() in text for text in snapshot(tmp_path / "my-ops/.devcontainer/source").values()
    )

    before = build_dir()
    write("envforge.yaml", source_spec("torch", TORCH, repo="../torch", jobs=3))
    cli("render").ok()
    assert build_dir() == before

    second = commit(tree)
    assert cli("render", "--check").status != 0
    cli("render").ok()
    assert source()["commit"] == second
    assert build_dir() != before
    write("envforge.yaml", source_spec("torch", TORCH, repo="../torch", ref=f"v{TORCH}"))
    result = cli("lock")
    result.fails(2, f"../torch is not at v{TORCH}")
    execute("git", "checkout", f"v{TORCH}", cwd=tree).ok()
    cli("lock").ok()
    assert source()["commit"] == first


@pytest.mark.slow
@pytest.mark.parametrize(
    "head",
    [
        *("torch: 1.13", "torch: 2.6\ncuda: 12.8", "torch: 2.16\ncuda: auto"),
        *("paddle: 2.6.2", "paddle: 3.3\ncuda: 12.4"),
    ],
)
def test_the_recipes_packages_exist_and_fit_together(cli, head):
    write("envforge.yaml", f"{head}\nbuild_from_source: {{ref: '{'a' * 40}'}}\n")
    cli("render").ok()
    assert "pyyaml" in source()["built_with"]
