"""Podman's images, under the names that Docker would give them."""

import tempfile
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from envforge.common.secrets import redacted
from envforge.common.text import last_lines
from envforge.engine.docker.images import DockerImages
from envforge.engine.errors import RegistryError
from envforge.engine.model import ImageInfo, ImageSummary
from envforge.engine.podman.registry import full_name, manifest_digest, short_name
from envforge.engine.process import run_captured


@dataclass(frozen=True)
class PodmanImages(DockerImages):
    program: str = "podman"

    def find(self, reference: str) -> ImageInfo | None:
        image = super().find(reference)
        return image and replace(image, tags=tuple(map(short_name, image.tags)))

    def with_labels(self, *labels: str) -> list[ImageSummary]:
        images = super().with_labels(*labels)
        return [replace(image, tags=tuple(map(short_name, image.tags))) for image in images]

    def matching(self, pattern: str) -> list[ImageInfo]:
        images = [
            image for image in self.with_labels() if any(fnmatchcase(tag, pattern) for tag in image.tags)
        ]
        return list(filter(None, (self.find(image.id) for image in images)))

    def pull(self, reference: str, platform: str) -> None:
        super().pull(full_name(reference), platform)

    def push(self, id: str, name: str) -> str:
        with tempfile.TemporaryDirectory() as folder:
            digest = Path(folder, "digest")
            result = run_captured(
                "podman", "push", "--quiet", f"--digestfile={digest}", id, f"docker://{full_name(name)}"
            )
            if result.returncode:
                raise RegistryError(redacted(last_lines(result.stderr, 3)))
            return digest.read_text()

    def require_in_registry(self, reference: str) -> None:
        manifest_digest(reference)
