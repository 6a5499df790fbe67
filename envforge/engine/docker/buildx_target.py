"""Describes a target to buildx: as flags for `build`, or as JSON for `bake`."""

import json
import re
import tarfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from envforge.common.text import last_lines
from envforge.engine.docker.cli import docker_cli
from envforge.engine.model import BaseImage, BuildTarget
from envforge.errors import HostError

COMPRESSION_LABEL = "dev.envforge.compression"
_BASE_CONTEXT = "envforge-base"
_LAYOUT_FILE = re.compile(r"index\.json|oci-layout|blobs/sha256/[0-9a-f]{64}")


@dataclass(frozen=True)
class BuildxTarget:
    target: BuildTarget
    exports_cache: bool
    base_layout: str | None = None
    """Set where the base goes to the builder as a context."""

    def with_base_saved_in(self, folder: Path) -> "BuildxTarget":
        return replace(self, base_layout=_as_oci_layout(self.target.base, folder))

    @property
    def name(self) -> str:
        return self.target.name.replace(".", "_")

    @property
    def flags(self) -> list[str]:
        target = self.target
        flags = [
            f"--tag={target.tag}",
            f"--build-arg=BASE={self._base}",
            f"--platform={target.platform}",
            f"--output={self._output}",
        ]
        flags += [f"--label={key}={value}" for key, value in target.labels.items()]
        flags += [f"--build-context={name}={source}" for name, source in self._contexts.items()]
        flags += [f"--secret={secret}" for secret in self._secrets]
        flags += [f"--cache-from={cache}" for cache in self._cache_from]
        flags += [f"--cache-to={cache}" for cache in self._cache_to]
        if target.uses_host_network:
            flags.append("--network=host")
        return flags

    @property
    def for_bake(self) -> Any:
        target = self.target
        settings = {
            "context": str(target.folder),
            "tags": [target.tag],
            "args": {"BASE": self._base},
            "platforms": [target.platform],
            "output": [self._output],
            "labels": dict(target.labels),
            "contexts": self._contexts,
            "secret": self._secrets,
            "cache-from": self._cache_from,
            "cache-to": self._cache_to,
        }
        if target.uses_host_network:
            settings["network"] = "host"
        return _literal(settings)

    @property
    def _base(self) -> str:
        return _BASE_CONTEXT if self.base_layout else self.target.base.reference

    @property
    def _contexts(self) -> dict[str, str]:
        contexts = dict(self.target.contexts)
        if self.base_layout:
            contexts[_BASE_CONTEXT] = self.base_layout
        return contexts

    @property
    def _output(self) -> str:
        compression = self.target.labels.get(COMPRESSION_LABEL)
        if compression is None:
            return "type=docker"
        # Without the force, layers that the builder has in the other form would stay in it.
        force = "true" if compression == "gzip" else "false"
        return f"type=docker,compression={compression},force-compression={force}"

    @property
    def _secrets(self) -> list[str]:
        fields = {name: f"src={path}".replace('"', '""') for name, path in self.target.secrets.items()}
        return [f'id={name},"{field}"' for name, field in fields.items()]

    @property
    def _cache_from(self) -> list[str]:
        return [f"type=registry,ref={self.target.cache_from}"] if self.target.cache_from else []

    @property
    def _cache_to(self) -> list[str]:
        if not self.target.cache_to:
            return []
        if not self.exports_cache:
            return ["type=inline"]
        return [f"type=registry,ref={self.target.cache_to},mode=max,force-compression=true"]


def _literal(value: Any) -> Any:
    """Bake reads even the strings of a JSON file as templates."""
    if isinstance(value, dict):
        return {key: _literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_literal, value))
    return value.replace("${", "$${").replace("%{", "%%{")


def _as_oci_layout(base: BaseImage, folder: Path) -> str:
    """Saves the base under `folder`, once, for a builder that can neither see nor pull it."""
    layout, archive = folder / base.id.partition(":")[2], folder / "base.tar"
    if not layout.exists():
        result = docker_cli("save", f"--output={archive}", base.reference)
        if result.returncode:
            raise HostError(f"cannot save {base.reference}", last_lines(result.stderr, 3), "Try again.")
        (layout / "blobs/sha256").mkdir(parents=True)
        with tarfile.open(archive) as tar:
            for member in tar:
                if member.isfile() and _LAYOUT_FILE.fullmatch(member.name):
                    tar.makefile(member, str(layout / member.name))
        archive.unlink()
    if not (layout / "index.json").exists():
        remedy = "Use Docker Engine 25 or newer, or run `envforge lock` with access to the base's registry."
        raise HostError(f"this engine cannot hand {base.reference} to another builder", remedy)
    manifest = json.loads((layout / "index.json").read_bytes())["manifests"][0]
    return f"oci-layout://{layout}@{manifest['digest']}"
