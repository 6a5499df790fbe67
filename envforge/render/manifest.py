"""What we wrote in a workspace, by digest, so that an edit can be told from an older rendering."""

import json
from pathlib import Path

from envforge.common.files import read_text
from envforge.common.hashing import digest
from envforge.errors import InputError
from envforge.formats.validation import Section, require_format_version, validate
from envforge.formats.yaml_tree import YamlLimits, read_yaml
from envforge.render.vscode import shared_file
from envforge.render.vscode.merge import Digests
from envforge.render.vscode.shared_file import CONFIGURATIONS, SLOTS, SharedFile
from envforge.spec.project import DEVCONTAINER

MANIFEST = f"{DEVCONTAINER}/envforge.json"
PENDING = f"{DEVCONTAINER}/envforge.pending.json"
"""The next manifest. It is there only while the files are written, or if that was cut short."""
_VERSION = 1
_LIMITS = YamlLimits(file_bytes=64 * 2**20, values=1_000_000, characters=64_000_000)


class Manifest(Section):
    version: int = _VERSION
    spec: str | None = None
    files: dict[str, str] = {}
    launch: dict[str, str] = {}
    editor: Digests = {}
    """Our other members of the files in .vscode/."""

    @classmethod
    def of(cls, spec: str | None, files: dict[str, str], members: Digests) -> "Manifest":
        others = {slot: digests for slot, digests in members.items() if slot != str(CONFIGURATIONS)}
        return cls(spec=spec, files=files, launch=members.get(str(CONFIGURATIONS), {}), editor=others)

    @classmethod
    def read(cls, path: Path) -> "Manifest":
        if not path.exists():
            return cls()
        tree = read_yaml(path, _LIMITS)
        require_format_version(tree, "manifest", _VERSION)
        return validate(cls, tree)

    @property
    def members(self) -> Digests:
        return {**self.editor, str(CONFIGURATIONS): self.launch}

    @property
    def text(self) -> str:
        return json.dumps(self.model_dump(), indent=2) + "\n"

    def with_what_was_written(self, pending: "Manifest", workspace: Path) -> "Manifest":
        """Takes in as much of `pending` as reached the disk."""
        files = self.files | {
            name: wanted
            for name, wanted in pending.files.items()
            if digest(current_text(workspace / DEVCONTAINER / name)) == wanted
        }
        members = self.members
        for slot in SLOTS:
            if intended := pending.members.get(str(slot)):
                current = SharedFile(workspace / shared_file.FOLDER / slot.file).members(slot)
                members[str(slot)] = members.get(str(slot), {}) | {
                    name: intended[name]
                    for name, member in current.items()
                    if digest(member.data()) == intended.get(name)
                }
        return self.of(pending.spec or self.spec, files, members)


def current_text(path: Path) -> str | None:
    if not path.exists():
        return None
    try:
        return read_text(path)
    except InputError:
        return "not a text that we wrote"
