"""The spec that `envforge init` writes."""

from pathlib import Path

from envforge.common.files import shown, write_text
from envforge.errors import InputError
from envforge.plan.facts import DATA, framework_facts, toolchain
from envforge.spec.project import safe_name


def write_starter(path: Path, framework: str) -> None:
    if path.exists():
        raise InputError(f"{shown(path)} exists already", "Edit it, or give another path.")
    write_text(path, starter_text(path, framework))


def starter_text(path: Path, framework: str) -> str:
    return (
        (DATA / "starter.yaml.in")
        .read_text(encoding="utf-8")
        .format(
            name=safe_name(path.parent.resolve().name),
            python=toolchain().python.default,
            framework=framework,
            version=framework_facts(framework).starter,
        )
    )
