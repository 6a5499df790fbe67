"""More of what the data promises, each built and verified in full."""

import pytest
from support.checks import statuses
from support.cli import envforge, write

COMBINATIONS = [
    "python: 3.12\ntorch: {version: 2.9.1, from: conda-forge, with: [torchvision]}",
    "python: 3.9\ntorch: {version: 2.1, from: conda-forge}",
    "python: 3.11\ntorch: 2.13.0\ncompiler: clang",
    "python: 3.8\npaddle: 2.6.2\ncompiler: system",
    "python: 3.13\npaddle: 3.0\ncompiler: clang",
    "python: 3.14",
]


@pytest.mark.slow
@pytest.mark.parametrize("spec", COMBINATIONS, ids=lambda spec: spec.replace("\n", ", "))
def test_it_builds_and_verifies(workspace, spec, reclaimed):
    write("envforge.yaml", f"name: test-combination\n{spec}")
    framework = next((name for name in ("torch", "paddle") if name in spec), None)
    assert envforge("build", "--json").ok().statuses == statuses(framework)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("compiler", "named"),
    [
        ("clang", "clang++ 19."),
        ("gcc-12", "g++ 12."),
        ("system", "g++ 12.2"),
    ],
)
def test_each_form_of_compiler_builds_an_extension_that_can_be_debugged(plain, workspace, compiler, named):
    result = envforge("build", plain.variant(workspace, f"compiler: {compiler}\n"), "--json").ok()
    assert named in result.checks["tools"]["detail"]
    assert set(result.statuses.values()) == {"passed"}
