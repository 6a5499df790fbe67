"""Brings our members of the shared files up to date, and leaves the user's as they are."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from envforge.common.files import display_path
from envforge.common.hashing import digest
from envforge.render.vscode.shared_file import (
    CPP_PROPERTIES,
    FOLDER,
    SETTINGS,
    SLOTS,
    Members,
    SharedFile,
    Slot,
)

Digests = dict[str, dict[str, str]]
"""Of each member that we wrote, by slot and name."""


@dataclass
class Merge:
    writes: dict[Path, bytes] = field(default_factory=dict)
    conflicts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    digests: Digests = field(default_factory=dict)


def merge_members(workspace: Path, wanted: Members, before: Digests) -> Merge:
    merge = Merge()
    for name in dict.fromkeys(slot.file for slot in SLOTS):
        path = workspace / FOLDER / name
        slots = [slot for slot in SLOTS if slot.file == name and (wanted.get(slot) or before.get(str(slot)))]
        if not slots:
            continue
        file = SharedFile(path)
        original = file.text
        for slot in slots:
            ours = wanted.get(slot, {})
            for member in _merge_slot(file, slot, ours, before.get(str(slot), {})):
                fault = (
                    f"`{member}` in {display_path(path)} differs from what envforge wrote; "
                    "to keep your version, rename it"
                )
                merge.conflicts.append(fault)
            if ours:
                merge.digests[str(slot)] = {member: digest(value) for member, value in ours.items()}
        if file.text != original:
            merge.writes[path] = file.as_saved
            merge.notes += [f"{display_path(path)}: {note}" for note in _shadowed(file, slots, wanted)]
    return merge


def _shadowed(file: SharedFile, slots: list[Slot], wanted: Members) -> Iterator[str]:
    """Where something of the user's keeps ours from taking effect."""
    if CPP_PROPERTIES in slots and len(file.members(CPP_PROPERTIES)) > 1:
        yield 'choose `envforge` with the editor\'s command "C/C++: Select a Configuration"'
    for name, value in wanted[SETTINGS].items() if SETTINGS in slots else ():
        if file.members(SETTINGS)[name].data() != value:
            yield f"your setting `{name}` is kept; in the container it should be {json.dumps(value)}"


def _merge_slot(file: SharedFile, slot: Slot, ours: dict[str, Any], before: dict[str, str]) -> list[str]:
    """Returns the names of the members whose edits it has replaced."""
    current = file.members(slot)
    untouched = {
        name
        for name, member in current.items()
        if digest(member.data()) == before.get(name) and not file.has_comment_in(member)
    }
    file.remove(slot, untouched - ours.keys())
    replaced, changed = [], {}
    for name, value in ours.items():
        is_theirs = name in current and name not in untouched
        # A setting has no other name to go under, so the user's value stands.
        if name in current and (current[name].data() == value or (is_theirs and not slot.named_by)):
            continue
        replaced += [name] if is_theirs else []
        changed[name] = value
    file.put(slot, changed, list(ours))  # F5 starts the first entry
    return replaced
