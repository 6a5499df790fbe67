import pytest
from support.cli import REPOSITORY, envforge

from envforge.plan.checks import BUILT_IN_CHECKS

EXAMPLES = {
    "torch": ("2.13.0", "test:add", "tensor([5, 7, 9])"),
    "paddle": ("3.3.1", "test:relu", "[0.0, 0.5, 2.0]"),
}


@pytest.mark.parametrize("name", sorted(path.name for path in (REPOSITORY / "examples").iterdir()))
def test_the_example_builds_and_verifies(request, name):
    version, own_test, printed = EXAMPLES[name]
    result = request.getfixturevalue(name).result.ok()
    assert result.statuses == dict.fromkeys([*BUILT_IN_CHECKS, own_test], "passed")
    assert result.environment["framework"] == {"name": name, "version": version}
    assert f"{name} {version}" in result.checks["versions"]["detail"]
    assert "envforge_op.cpp:6" in result.checks["debug:gdb-python"]["detail"]
    assert result.checks[own_test]["detail"] == printed


def test_a_second_build_reuses_every_pass(torch):
    again = envforge("build", torch.folder, "--json", "--locked").ok()
    assert again.environment["image"] == torch.image
    assert all(check["reused"] for check in again.checks.values())
    assert not any("reused" in check for check in torch.result.checks.values())


@pytest.mark.parametrize(
    "command", ["pip install torch==2.6.0", "uv pip install torch==2.6.0", "conda install --yes pytorch"]
)
def test_a_later_install_cannot_replace_the_framework(torch, command):
    result = torch.run("sh", "-c", f"{command}; echo status $?; pip show torch | grep ^Version").ok()
    assert result.out.splitlines()[-2:] == ["status 1", "Version: 2.13.0+cpu"]
    assert any(
        word in result.out + result.err for word in ("(constraint)", "==2.13.0+cpu", "pytorch[version='<0']")
    )
