"""The lock on disk: YAML with one package a line, so that a diff shows what moved."""

import re
import shlex
from pathlib import Path
from typing import Any

import yaml

from envforge.common.files import display_path, read_text
from envforge.common.hashing import digest
from envforge.errors import InputError, Place
from envforge.formats.validation import require_format_version, validate
from envforge.formats.yaml_tree import YamlLimits, read_yaml
from envforge.frameworks.model import LOCK_REMEDY
from envforge.lock.model import FORMAT_VERSION, NO_LOCK, Lock
from envforge.lock.validation import checksums

_LIMITS = YamlLimits(file_bytes=64 * 2**20, values=8_000_000, characters=256_000_000)
_HEADER = "# Written by `envforge lock`. Commit it, and do not edit it.\n"
_CONFLICT_MARKER = re.compile(r"^(<{7}|={7}|>{7})( .*)?$", re.MULTILINE)


def read_lock(path: Path) -> Lock:
    if not path.exists():
        return NO_LOCK
    text = _text_of(path)
    _refuse_conflict(path, text)
    is_ours = text.startswith(_HEADER)
    try:
        tree = read_yaml(path, _LIMITS)
    except InputError as error:
        raise _unreadable(error, is_ours) from None
    if tree.value is None and not is_ours:
        return NO_LOCK
    version = tree.value.get("version") if isinstance(tree.value, dict) else None
    if version is None or version.value != "1":
        require_format_version(tree, "lock", FORMAT_VERSION)
    try:
        return validate(Lock, tree)
    except InputError as error:
        if is_ours:
            raise _unreadable(error, is_ours) from None
        raise


def _text_of(path: Path) -> str:
    try:
        return read_text(path, max_bytes=_LIMITS.file_bytes)
    except InputError as error:
        raise _unreadable(error, is_ours=False) from None


def _unreadable(error: InputError, is_ours: bool) -> InputError:
    cause = f"the lock is damaged: {error.cause}" if is_ours else error.cause
    return InputError(cause, LOCK_REMEDY, place=error.place)


def _refuse_conflict(path: Path, text: str) -> None:
    if marker := _CONFLICT_MARKER.search(text):
        raise InputError(
            "the lock is damaged: it contains a merge conflict",
            f"Take one side of the conflict with `git checkout --ours {shlex.quote(display_path(path))}`.",
            "Then run `envforge render --force`, which locks again and replaces the rendered files.",
            place=Place(display_path(path), text.count("\n", 0, marker.start()) + 1),
        )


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
    for name, environment in lock.environments.items():
        for platform, pins in environment.platforms.items():
            sections = environments[name]["platforms"][platform]
            for key, checksum in checksums(pins).items():
                # Before the packages, where a file that is cut short still has it.
                section = {"inputs": sections[key]["inputs"], "checksum": checksum, **sections[key]}
                sections[key] = written.setdefault(digest(section), section)
    content = {"version": FORMAT_VERSION, "environments": environments}
    return _HEADER + yaml.dump(content, Dumper=_Dumper, sort_keys=False, width=2**16)
