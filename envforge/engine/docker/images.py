"""The engine's images, and their way to and from a registry."""

import re
import subprocess
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import docker
import requests
from docker.errors import APIError, DockerException, NotFound
from docker.models.images import Image

from envforge.common.hashing import digest
from envforge.common.secrets import redacted
from envforge.common.text import last_lines
from envforge.engine.docker.api_errors import api_errors, require_answer
from envforge.engine.errors import EngineRefused, RegistryError
from envforge.engine.model import ImageInfo, ImageSummary
from envforge.engine.process import run_captured

# `docker push` has no JSON output, and an image's RepoDigests may also hold those of earlier pushes.
_PUSHED_DIGEST = re.compile(r"digest: (sha256:[0-9a-f]{64})")


@dataclass(frozen=True)
class DockerImages:
    """Pulls and pushes go through the engine's command, which knows every way to log in."""

    client: docker.DockerClient
    program: str = "docker"

    @api_errors()
    def find(self, reference: str) -> ImageInfo | None:
        try:
            return _info(self.client.images.get(reference))
        except NotFound:
            return None

    @api_errors()
    def with_labels(self, *labels: str) -> list[ImageSummary]:
        return [
            ImageSummary(image["Id"], tuple(image["RepoTags"] or ()), image["Labels"] or {})
            for image in self.client.api.images(filters={"label": list(labels)})
        ]

    @api_errors()
    def matching(self, pattern: str) -> list[ImageInfo]:
        return [_info(image) for image in self.client.images.list(pattern)]

    def pull(self, reference: str, platform: str) -> None:
        result = run_captured(self.program, "pull", "--quiet", f"--platform={platform}", reference)
        if result.returncode:
            raise RegistryError(redacted(last_lines(result.stderr, 3)))

    @api_errors()
    def push(self, id: str, name: str) -> str:
        repository, _, tag = name.rpartition(":")
        is_new_name = self.find(name) is None
        self.client.api.tag(id, repository, tag)
        try:
            result = run_captured(self.program, "push", name)
        finally:
            if is_new_name:
                self.client.api.remove_image(name, noprune=True)  # only the tag goes
        pushed = _PUSHED_DIGEST.search(result.stdout)
        if result.returncode or not pushed:
            require_answer(self.client)
            raise RegistryError(redacted(last_lines(result.stderr or result.stdout, 3)))
        return pushed[1]

    def require_in_registry(self, reference: str) -> None:
        try:
            self.client.images.get_registry_data(reference)
        except APIError as error:
            raise RegistryError(str(error.explanation)) from None
        except (DockerException, requests.RequestException) as error:
            raise RegistryError(str(error)) from None

    def import_archive(self, archive: Path, tag: str, environment: Mapping[str, str]) -> None:
        changes = [f"--change=ENV {name}={value}" for name, value in environment.items()]
        result = run_captured(self.program, "import", *changes, str(archive), tag)
        if result.returncode:
            raise EngineRefused(last_lines(result.stderr, 3))

    @contextmanager
    def save(self, id: str) -> Iterator[IO[bytes]]:
        """Through the command, since Podman's API first writes the whole image to a file."""
        command = [self.program, "save", id]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            assert process.stdout
            try:
                yield process.stdout
            except tarfile.ReadError:
                printed = process.communicate()[1].decode(errors="replace")
                raise EngineRefused(last_lines(printed, 3)) from None

    @api_errors()
    def remove(self, reference: str) -> None:
        self.client.api.remove_image(reference)


def _info(image: Image) -> ImageInfo:
    attributes = image.attrs
    return ImageInfo(
        id=str(image.id),
        tags=tuple(image.tags),
        labels=image.labels,
        platform=f"{attributes['Os']}/{attributes['Architecture']}" if attributes["Architecture"] else None,
        content=digest(attributes["RootFS"], {**attributes["Config"], "Labels": None}),
    )
