"""Which of buildx's builders does the work, and what it needs that the engine's own does not."""

import json
import re
import tarfile
from dataclasses import dataclass
from pathlib import Path

from envforge.build.base import Base
from envforge.build.target import COMPRESSION_LABEL
from envforge.common.words import last_lines, redacted
from envforge.errors import HostError, InputError
from envforge.host.engine import Engine, docker_cli

_LAYOUT_FILE = re.compile(r"index\.json|oci-layout|blobs/sha256/[0-9a-f]{64}")


@dataclass(frozen=True)
class Builder:
    name: str
    is_engines: bool
    """Only that one sees the engine's images."""
    exports_cache: bool
    """One that does not can still leave a cache inside the image."""
    stores_archives: bool = False
    """The containerd store keeps an archive of each layer beside its files."""

    def compression_label(self, *, for_registry: bool) -> dict[str, str]:
        """gzip takes longer than the rest of a build, and only a registry gains from it."""
        if not self.stores_archives:
            return {}
        return {COMPRESSION_LABEL: "gzip" if for_registry else "uncompressed"}


def find_builder(name: str | None, engine: Engine) -> Builder:
    own = docker_cli("context", "show").stdout.strip() or "default"
    if name in (None, own):
        containerd = engine.has_containerd_store
        return Builder(own, is_engines=True, exports_cache=containerd, stores_archives=containerd)
    result = docker_cli("buildx", "inspect", "--", str(name))
    driver = re.search(r"^Driver:\s+(\S+)", result.stdout, re.MULTILINE)
    if driver is None:
        fault = redacted(last_lines(result.stderr, 3))
        raise InputError(
            f"buildx has no builder `{name}`", fault, "Choose one that `docker buildx ls` lists."
        )
    if driver[1] == "docker":
        remedy = f"Set DOCKER_CONTEXT={name} instead, to build and verify there."
        raise InputError(f"the builder `{name}` is part of another engine", remedy)
    return Builder(str(name), is_engines=False, exports_cache=True)


def base_as_context(base: Base, folder: Path) -> str:
    """For a builder that can neither see nor pull it. It is saved once, under `folder`."""
    layout, archive = folder / base.id.partition(":")[2], folder / "base.tar"
    if not layout.exists():
        result = docker_cli("save", f"--output={archive}", base.reference)
        if result.returncode:
            raise HostError(f"cannot save {base.reference}", last_lines(result.stderr, 3), "Try again.")
        (layout / "blobs/sha256").mkdir(parents=True)
        with tarfile.open(archive) as tar:
            for member in filter(lambda member: member.isfile() and _LAYOUT_FILE.fullmatch(member.name), tar):
                tar.makefile(member, str(layout / member.name))
        archive.unlink()
    if not (layout / "index.json").exists():
        remedy = "Use Docker Engine 25 or newer; or run `envforge lock` where a registry has the base."
        raise HostError(f"this engine cannot hand {base.reference} to another builder", remedy)
    return (
        f"oci-layout://{layout}@{json.loads((layout / 'index.json').read_bytes())['manifests'][0]['digest']}"
    )
