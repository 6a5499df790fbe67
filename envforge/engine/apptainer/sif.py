"""Converts an engine's image to Apptainer's format."""

import hashlib
import io
import json
import os
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from envforge.common.files import writing
from envforge.common.progress import Progress
from envforge.common.text import last_lines
from envforge.engine.errors import reports_full_disk
from envforge.engine.process import run_logged
from envforge.errors import HostError

# gzip, the default, takes several times as long and makes a larger file.
_COMPRESSION = "-comp zstd -Xcompression-level 3"
_MANIFEST = "manifest.json"
_MAX_CONFIG_BYTES = 2**20
_CHUNK_BYTES = 2**20


def require_apptainer() -> None:
    if not shutil.which("apptainer"):
        remedy = "Install it, which needs no root: `conda install -c conda-forge apptainer`."
        raise HostError("this machine has no apptainer command, which writes the SIF file", remedy)


def write_sif(saved_image: Iterator[bytes], last_layer: bytes, sif: Path, progress: Progress) -> None:
    """`last_layer` is a tar file that goes on top of the image."""
    parent = os.environ.get("APPTAINER_TMPDIR") or tempfile.gettempdir()
    with tempfile.TemporaryDirectory(prefix="envforge-export-", dir=parent) as name:
        folder = Path(name).absolute()
        with progress.step("read the image from the engine"), writing(folder / "image.tar"):
            _write_archive(saved_image, last_layer, folder / "image.tar")
        step = "write the SIF file"
        command = ["apptainer", "build", "--force", "--disable-cache", f"--mksquashfs-args={_COMPRESSION}"]
        command += [str(sif.absolute()), "docker-archive:image.tar"]
        variables = {"APPTAINER_TMPDIR": str(folder), "TMPDIR": str(folder)}
        lines: list[str] = []  # the log cannot be read back from a full disk
        with progress.step(step):
            if run_logged(command, folder, variables, Path(os.devnull), lines.append):
                raise _failure("\n".join(lines), parent, sif)


def _failure(printed: str, temporary_folder: str, sif: Path) -> HostError:
    if reports_full_disk(printed) or "quota exceeded" in printed.lower():
        return HostError(
            "a disk filled up while Apptainer wrote the SIF file",
            f"It needs three times the image's size in {temporary_folder}, and a third in {sif.parent}.",
            "Free some space, or set APPTAINER_TMPDIR to a folder on a larger disk.",
        )
    return HostError(
        "Apptainer could not write the SIF file", last_lines(printed, 8), "Fix that, and try again."
    )


def _write_archive(saved_image: Iterator[bytes], last_layer: bytes, path: Path) -> None:
    """Copies the saved image, and adds the layer. Doing that in the engine would leave an image there."""
    small_files: dict[str, bytes] = {}
    with (
        tarfile.open(fileobj=io.BufferedReader(_Stream(saved_image), _CHUNK_BYTES), mode="r|") as saved,
        tarfile.open(path, "w") as archive,
    ):
        for member in saved:
            content = saved.extractfile(member) if member.isfile() else None
            if content and member.size <= _MAX_CONFIG_BYTES:
                small_files[member.name] = content.read()
                content = io.BytesIO(small_files[member.name])
            if member.name != _MANIFEST:
                archive.addfile(member, content)

        (manifest,) = json.loads(small_files[_MANIFEST])
        config = json.loads(small_files[manifest["Config"]])
        config["rootfs"]["diff_ids"].append(f"sha256:{hashlib.sha256(last_layer).hexdigest()}")
        config.setdefault("history", []).append({"created_by": "envforge export"})
        manifest = {"Config": "config.json", "Layers": [*manifest["Layers"], "last-layer.tar"]}
        added = {
            "last-layer.tar": last_layer,
            "config.json": json.dumps(config).encode(),
            _MANIFEST: json.dumps([manifest]).encode(),
        }
        for name, data in added.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


class _Stream(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
