"""One image as buildx is told of it: as flags of `build`, or as a target of `bake`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from envforge.host.machine import Machine
from envforge.spec.project import Project

COMPRESSION_LABEL = "dev.envforge.compression"


@dataclass(frozen=True)
class Target:
    project: Project
    machine: Machine
    tag: str
    base: str
    labels: dict[str, str]
    contexts: dict[str, str]
    cache_from: tuple[str, ...]
    cache_to: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.project.label.replace(".", "_")

    @property
    def folder(self) -> Path:
        return self.project.workspace / self.project.folder

    @property
    def log(self) -> Path:
        return self.machine.state.folder / "build.log"

    @property
    def output(self) -> str:
        compression = self.labels.get(COMPRESSION_LABEL)
        if compression is None:
            return "type=docker"
        # Without the force, layers that the builder has in the other form would stay in it.
        force = "true" if compression == "gzip" else "false"
        return f"type=docker,compression={compression},force-compression={force}"

    @property
    def needs_host_network(self) -> bool:
        return self.machine.settings.network == "host"

    @property
    def flags(self) -> list[str]:
        return [
            *(f"--tag={self.tag}", f"--build-arg=BASE={self.base}", f"--platform={self.project.platform}"),
            f"--output={self.output}",
            *(f"--label={key}={value}" for key, value in self.labels.items()),
            *(f"--build-context={name}={source}" for name, source in self.contexts.items()),
            *(f"--secret={secret}" for secret in self._secrets),
            *(f"--cache-from={cache}" for cache in self.cache_from),
            *(f"--cache-to={cache}" for cache in self.cache_to),
            *(["--network=host"] if self.needs_host_network else []),
        ]

    @property
    def for_bake(self) -> Any:
        return _literal(
            {
                "context": str(self.folder),
                "tags": [self.tag],
                "args": {"BASE": self.base},
                "platforms": [str(self.project.platform)],
                "output": [self.output],
                "labels": self.labels,
                "contexts": self.contexts,
                "secret": self._secrets,
                "cache-from": list(self.cache_from),
                "cache-to": list(self.cache_to),
                **({"network": "host"} if self.needs_host_network else {}),
            }
        )

    @property
    def _secrets(self) -> list[str]:
        fields = {name: f"src={path}".replace('"', '""') for name, path in self.machine.secrets.items()}
        return [f'id={name},"{field}"' for name, field in fields.items()]


def _literal(value: Any) -> Any:
    """Bake reads even the strings of a JSON file as templates."""
    if isinstance(value, dict):
        return {key: _literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_literal, value))
    return value.replace("${", "$${").replace("%{", "%%{")
