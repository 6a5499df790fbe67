"""What a `matrix:` comes to."""

import json
import time
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support.cli import write


@pytest.fixture
def plan(cli):
    def run(spec, *flags):
        write("envforge.yaml", spec)
        return cli("plan", "--json", *flags)

    return run


@pytest.mark.parametrize(
    ("spec", "names"),
    [
        ("matrix: {python: [3.10, 3.11]}", "py3.10 py3.11"),
        ("matrix: {Python: py310, PyTorch: [v2.6.0, '==2.6.0']}", "py3.10-torch2.6.0"),
        ("matrix: {torch: [2.6], paddle: [3.3]}", "torch2.6 paddle3.3"),
        ("matrix: {torch: [2.6.0+cu124, 2.6.0+cpu]}", "torch2.6.0-cu12.4 torch2.6.0-cpu"),
        ("matrix: {cuda: [none, 12.4], cudnn: [8, 9]}", "cpu cu12.4-cudnn8 cu12.4-cudnn9"),
        ("matrix: {cuda: [auto], compiler: [gcc-12, clang]}", "cu-auto-gcc-12 cu-auto-clang"),
        ("torch: 2.6\nmatrix: {build_from_source: [false, true]}", "prebuilt from-source"),
        ("matrix: {torch: [{version: 2.9.1, from: conda-forge}]}", "torch2.9.1-conda-forge"),
        (
            "matrix: {python: [3.10, 3.11], torch: [2.6.0], exclude: [{python: 3.10, torch: 2.6}]}",
            "py3.11-torch2.6.0",
        ),
        ("matrix: {compiler: [gcc-12, gcc, clang], exclude: [{compiler: gcc}]}", "clang"),
        (
            "matrix: {python: [3.11], include: [{python: 3.11}, {compiler: clang, python: 3.12}]}",
            "py3.11 py3.12-clang",
        ),
        ("platforms: [arm64, linux/amd64]", "my-ops arm64"),
        ("platforms: linux/arm64", "my-ops"),
        ("platforms: [amd64, arm64]\nmatrix: {cuda: [none, 12.4]}", "cpu cpu-arm64 cu12.4"),
    ],
)
def test_a_variant_is_named_by_its_values(plan, spec, names):
    assert list(plan(spec).ok().variants) == names.split()


@given(st.lists(st.sampled_from(["3.10", "3.11", "3.12"]), min_size=1), st.permutations(["2.5.1", "2.6.0"]))
def test_other_values_and_their_order_rename_nothing(plan, pythons, torches):
    variants = plan(json.dumps({"matrix": {"torch": torches, "python": pythons}})).ok().variants
    assert {name: (one["python"], one["framework"]["version"]) for name, one in variants.items()} == {
        f"py{python}-torch{torch}": (python, torch) for python in pythons for torch in torches
    }


def test_values_that_differ_in_what_a_name_does_not_show_are_two_variants(plan):
    assert (
        len(plan("matrix: {cuda: [{version: 12.4, archs: [8.0]}, {version: 12.4, archs: [9.0]}]}").variants)
        == 2
    )


def test_a_value_keeps_the_rest_of_the_specs_own_long_form(plan, cli):
    plan("""
torch: {from: conda-forge, with: [torchvision]}
cuda: {archs: [9.0]}
cudnn: 9
build_from_source: {mode: develop}
matrix: {torch: [2.6.0], cuda: [none, 12.6], build_from_source: [false, true]}
""").ok()
    assert "(CPU, conda-forge) with torchvision" in cli("plan", "--only=*-cpu-prebuilt").ok().out
    rows = [" ".join(row.split()) for row in cli("plan", "--only=*-cu12.6-from-source").ok().out.splitlines()]
    assert any(row.startswith("archs 9.0 ") for row in rows)
    assert any("develop" in row for row in rows)


def test_what_cannot_exist_drops_out_and_plan_says_why(plan, cli):
    result = plan("matrix: {python: [3.8, 3.11], torch: [2.6.0], cuda: [12.4, 12.8]}").ok()
    assert list(result.variants) == ["py3.11-torch2.6.0-cu12.4"]
    assert {one["name"]: one["why"] for one in json.loads(result.out)["dropped"]} == {
        "py3.8-torch2.6.0-cu12.4": "torch 2.6.0 has no build for Python 3.8",
        "py3.8-torch2.6.0-cu12.8": "torch 2.6.0 has no build for CUDA 12.8",
        "py3.11-torch2.6.0-cu12.8": "torch 2.6.0 has no build for CUDA 12.8",
    }
    assert "py3.8-torch2.6.0-cu12.4   torch 2.6.0 has no build for Python 3.8" in cli("plan").out
    assert (
        "That variant was dropped: torch 2.6.0 has no build for Python 3.8."
        in cli("plan", "--only=py3.8*").err
    )


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("matrix: {}", "1:1: the matrix is empty"),
        ("matrix: {python: []}", "1:18: `matrix.python` is empty"),
        ("matrix: {python: [3.11], exclude: [{python: 3.11}]}", "1:1: the matrix is empty"),
        ("matrix: {python: [3.8], torch: [2.6]}", "1:1: the matrix is empty, because none"),
        (
            "matrix: {python: [3.11],\n  include: [{python: 3.8, torch: 2.6}]}",
            "2:13: this `include` entry is not possible",
        ),
        ("matrix: {include: [{}]}", "1:20: this entry is empty"),
        (
            "matrix: {include: [{torch: 2.6, paddle: 3.3}]}",
            "1:41: a spec can have torch or paddle, but not both",
        ),
        ("matrix: {python: [3.11, banana]}", "1:25: `banana` is not a Python version"),
        ("matrix: {cuda: [~, 12.4]}", "1:17: this value is empty"),
        ("matrix: {pyhton: [3.11]}", "1:10: unknown key `pyhton`"),
        ("matrix: {python: [3.11], exclude: [{cuda: 12.4}]}", "1:37: the matrix has no list for `cuda`"),
        ("packages: {files: [no.txt]}\nmatrix: {python: [3.11]}", "1:20: cannot read no.txt"),
        ("image: team/ops:1", "1:8: `team/ops:1` is not an image's name without a tag"),
        ("platforms: [windows/amd64]", "1:13: `windows/amd64` is not a platform"),
        ("platforms: [linux/arm64]\ncuda: 12.4", "1:12: envforge knows no CUDA builds for linux/arm64"),
    ],
)
def test_a_bad_matrix_is_an_error_with_its_place(plan, spec, said):
    result = plan(spec)
    result.fails(2)
    assert result.err.startswith(f"envforge.yaml:{said}")
    assert len(result.err.splitlines()) >= 2


def test_an_exclude_that_does_nothing_is_noted(plan):
    assert "excludes nothing" in plan("matrix: {python: [3.10], exclude: [{python: 3.1}]}").ok().err


def test_only_picks_by_name_or_pattern(plan, cli):
    spec = "matrix: {python: [3.10, 3.11], compiler: [gcc, clang]}"
    picked = plan(spec, "--only=py3.11-*", "--only", "py3.10-gcc").variants
    assert list(picked) == ["py3.10-gcc", "py3.11-gcc", "py3.11-clang"]
    assert "Did you mean `py3.11-clang`?" in plan(spec, "--only=py311-clang").err
    assert "Choose one with --only." in cli("sbom").err
    assert "no Docker engine" in cli("run", "--only", "py3.10-gcc").err


def test_a_thousand_variants_are_planned_in_seconds_and_there_is_a_limit(plan):
    matrix = {
        "python": [f"3.{minor}.{patch}" for minor in (10, 11) for patch in range(25)],
        "torch": ["2.4", "2.5", "2.6.0", "2.4.0", "2.5.0"],
        "cuda": ["none", "12.4"],
        "compiler": ["gcc", "clang"],
    }
    started = time.process_time()
    assert len(plan(json.dumps({"matrix": matrix})).ok().variants) == 1000
    assert time.process_time() - started < 15
    too_many = plan(json.dumps({"matrix": {**matrix, "cudnn": list("123456")}}))
    assert "6,000 combinations, and the limit is 5,000" in too_many.err


def test_a_matrix_can_be_imported_into(cli):
    write(
        "envforge.yaml", "extensions: [flash-attn==2.7.4]\nmatrix: {torch: [2.5.1, 2.6.0], python: [3.10]}\n"
    )
    before = cli("plan", "--json").ok().variants
    said = cli("import", write("requirements.txt", "einops\ntorch==2.4.1+cu121\n")).ok().out
    assert "torch==2.4.1" in said.partition("Left out:")[2]
    assert yaml.safe_load(Path("envforge.yaml").read_text()).keys() == {"extensions", "matrix", "packages"}
    assert cli("plan", "--json").ok().variants == before
