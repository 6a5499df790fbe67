"""The lock on disk: YAML with one package a line, so that a diff shows what moved."""

import re
from pathlib import Path
from typing import Any

import yaml

from envforge.common.hashing import digest
from envforge.errors import InputError
from envforge.lock.model import FORMAT_VERSION, NO_LOCK, Lock
from envforge.plan.model import LOCK_REMEDY
from envforge.spec.validation import require_format_version, validate
from envforge.spec.yaml_tree import Limits, read_yaml

_LIMITS = Limits(file_bytes=64 * 2**20, values=8_000_000, characters=256_000_000)
_HEADER = "# Written by `envforge lock`. Commit it, and do not edit it.\n"
_SECTIONS = ("tools", "conda", "pip")


def read_lock(path: Path) -> Lock:
    if not path.exists():
        return NO_LOCK
    try:
        tree = read_yaml(path, _LIMITS)
    except InputError as error:
        raise InputError(error.cause, LOCK_REMEDY, place=error.place) from None
    if tree.value is None:
        return NO_LOCK
    require_format_version(tree, "lock", FORMAT_VERSION)
    return validate(Lock, tree)


class _Dumper(yaml.SafeDumper):
    def represent_mapping(self, tag: str, mapping: Any, flow_style: bool | None = None) -> yaml.MappingNode:
        return super().represent_mapping(tag, mapping, flow_style="name" in mapping)

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Other YAML readers would take a hash such as 12e34 for a number.
        style = "'" if re.fullmatch(r"[0-9][0-9a-fox]*", data) else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    def generate_anchor(self, node: yaml.Node) -> str:
        """By content, and not by count, so that a new variant does not change the others' lines."""
        return f"same-{digest(yaml.serialize(node))[:8]}"


_Dumper.add_representer(str, _Dumper.represent_str)


def lock_text(lock: Lock) -> str:
    """A section that several variants have is written once, and is an alias after that."""
    environments = lock.model_dump(mode="json", exclude_defaults=True)["environments"]
    written: dict[str, Any] = {}
    for environment in environments.values():
        for pins in environment["platforms"].values():
            pins |= {name: written.setdefault(digest(pins[name]), pins[name]) for name in _SECTIONS}
    content = {"version": FORMAT_VERSION, "environments": environments}
    return _HEADER + yaml.dump(content, Dumper=_Dumper, sort_keys=False, width=2**16)
