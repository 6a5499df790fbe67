"""The spec that `envforge init` writes."""

from pathlib import Path

from envforge.common.files import display_path, write_text
from envforge.errors import InputError
from envforge.frameworks import FRAMEWORKS
from envforge.frameworks.data import framework_facts
from envforge.plan.arm import BOTH_PLATFORMS, arm_releases, host_is_arm
from envforge.plan.compat_data import DATA, toolchain
from envforge.spec.project import safe_name


def write_starter(path: Path, framework: str) -> None:
    if path.exists():
        raise InputError(f"{display_path(path)} already exists", "Edit that file, or give another path.")
    write_text(path, starter_text(path, framework, for_arm=host_is_arm()))


def starter_text(path: Path, framework: str, *, for_arm: bool = False) -> str:
    return (
        (DATA / "starter.yaml.in")
        .read_text(encoding="utf-8")
        .format(
            name=safe_name(path.parent.resolve().name),
            platforms=f"{BOTH_PLATFORMS}  # with `cuda`, keep only the first\n" if for_arm else "",
            python=toolchain().python.default,
            framework=framework,
            version=starter_version(framework, for_arm=for_arm),
        )
    )


def starter_version(framework: str, *, for_arm: bool) -> str:
    return arm_releases(framework).starter if for_arm else framework_facts(framework).starter


def is_starter(path: Path, text: str) -> bool:
    """Whether `init` wrote that text, on this machine or on another."""
    return any(
        text == starter_text(path, name, for_arm=for_arm) for name in FRAMEWORKS for for_arm in (False, True)
    )
