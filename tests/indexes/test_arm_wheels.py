"""What envforge writes for Arm machines, against the wheels that the index really has."""

import pytest
from support.cli import REPOSITORY, execute
from uv import find_uv_bin

from envforge.host.settings import load_settings
from envforge.plan.arm import arm_releases
from envforge.plan.compat_data import toolchain


def resolve(platform, python, *arguments, stdin=""):
    flags = ("--quiet", "--only-binary=:all:", f"--python-platform={platform}", f"--python-version={python}")
    env = load_settings().client_variables()
    return execute(find_uv_bin(), "pip", "compile", *flags, *arguments, env=env, stdin=stdin)


@pytest.mark.parametrize(("framework", "package"), [("torch", "torch"), ("paddle", "paddlepaddle")])
def test_the_starter_for_an_arm_host_has_a_wheel(framework, package):
    pin = f"{package}=={arm_releases(framework).starter}"
    python = toolchain().python.default
    assert pin in resolve("aarch64-manylinux_2_36", python, "--no-deps", "-", stdin=pin).ok().out


@pytest.mark.slow
@pytest.mark.parametrize(("machine", "flags"), [("x86_64", []), ("aarch64", ["--no-binary=tree-sitter"])])
def test_gitlabs_jobs_can_install_envforge_on_alpine(machine, flags):
    """They have a C compiler only on Arm, and never one for Rust."""
    resolve(f"{machine}-unknown-linux-musl", "3.12", *flags, REPOSITORY / "pyproject.toml").ok()
