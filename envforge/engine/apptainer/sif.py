"""Converts an engine's image to Apptainer's format."""

import hashlib
import io
import json
import os
import shutil
import tarfile
import tempfile
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any

from envforge.common.files import writing
from envforge.common.progress import Progress
from envforge.common.text import last_lines
from envforge.engine.errors import reports_full_disk
from envforge.engine.process import run_logged
from envforge.errors import HostError

# gzip, the default, takes several times as long and makes a larger file.
_COMPRESSION = "-comp zstd -Xcompression-level 3"
_OCI = "application/vnd.oci.image"
_CHUNK_BYTES = 2**20

Descriptor = dict[str, Any]


def require_apptainer() -> None:
    if not shutil.which("apptainer"):
        remedy = "Install Apptainer. This needs no root: `conda install -c conda-forge apptainer`."
        raise HostError("this machine has no apptainer command, which writes the SIF file", remedy)


def write_sif(
    saved_image: AbstractContextManager[IO[bytes]], last_layer: bytes, sif: Path, progress: Progress
) -> None:
    """`last_layer` is a tar file that goes on top of the image."""
    parent = os.environ.get("APPTAINER_TMPDIR") or tempfile.gettempdir()
    with tempfile.TemporaryDirectory(prefix="envforge-export-", dir=parent) as name:
        folder = Path(name).absolute()
        with progress.step("read the image from the engine"), writing(folder), saved_image as stream:
            _write_layout(stream, last_layer, folder / "image")
        step = "write the SIF file"
        command = ["apptainer", "build", "--force", "--disable-cache", f"--mksquashfs-args={_COMPRESSION}"]
        command += [str(sif.absolute()), "oci:image"]
        variables = {"APPTAINER_TMPDIR": str(folder), "TMPDIR": str(folder)}
        lines: list[str] = []  # the log cannot be read back from a full disk
        with progress.step(step):
            # On SIGTERM, Apptainer would first finish unpacking. All its files are in our folder.
            if run_logged(command, folder, variables, Path(os.devnull), lines.append, "kill -KILL $$"):
                raise _failure("\n".join(lines), parent, sif)


def _failure(printed: str, temporary_folder: str, sif: Path) -> HostError:
    if reports_full_disk(printed) or "quota exceeded" in printed.lower():
        return HostError(
            "a disk filled up while Apptainer wrote the SIF file",
            f"Apptainer needs three times the image's size in {temporary_folder}, "
            f"and a third of the image's size in {sif.parent}.",
            "Free some space, or set APPTAINER_TMPDIR to a folder on a larger disk.",
        )
    return HostError(
        "Apptainer could not write the SIF file",
        last_lines(printed, 8),
        "Fix the error above, and try again.",
    )


def _write_layout(saved_image: IO[bytes], last_layer: bytes, folder: Path) -> None:
    """Writes an OCI layout with one more layer. Adding the layer in the engine would leave an image there.

    Apptainer could read the saved image too, but would first compress it, which takes half of its time.
    """
    blobs = folder / "blobs/sha256"
    blobs.mkdir(parents=True)
    files: dict[str, Descriptor] = {}
    links: dict[str, str] = {}
    with tarfile.open(fileobj=saved_image, mode="r|", bufsize=_CHUNK_BYTES) as saved:
        for member in saved:
            if member.issym():  # a layer that the image has twice
                links[member.name] = os.path.normpath(Path(member.name).parent / member.linkname)
            elif content := saved.extractfile(member):
                files[member.name] = _add_blob(content, blobs)

    def read_json(name: str) -> Any:
        return json.loads((blobs / files[name]["digest"].removeprefix("sha256:")).read_bytes())

    def add_json(content: object, kind: str) -> Descriptor:
        blob = _add_blob(io.BytesIO(json.dumps(content).encode()), blobs)
        return {**blob, "mediaType": f"{_OCI}.{kind}.v1+json"}

    (saved_manifest,) = read_json("manifest.json")
    config = read_json(saved_manifest["Config"])
    layers = [files[links.get(name, name)] for name in saved_manifest["Layers"]]
    layers.append(_add_blob(io.BytesIO(last_layer), blobs))
    config["rootfs"]["diff_ids"].append(layers[-1]["digest"])
    config.setdefault("history", []).append({"created_by": "envforge export"})
    for layer in layers:
        is_plain = layer["digest"] in config["rootfs"]["diff_ids"]
        layer["mediaType"] = f"{_OCI}.layer.v1.tar{'' if is_plain else '+gzip'}"
    manifest = {"schemaVersion": 2, "config": add_json(config, "config"), "layers": layers}
    index = {"schemaVersion": 2, "manifests": [add_json(manifest, "manifest")]}
    (folder / "index.json").write_text(json.dumps(index))
    (folder / "oci-layout").write_text(json.dumps({"imageLayoutVersion": "1.0.0"}))


def _add_blob(content: IO[bytes], blobs: Path) -> Descriptor:
    checksum = hashlib.sha256()
    with (blobs / "draft").open("wb") as draft:
        while chunk := content.read(_CHUNK_BYTES):
            checksum.update(chunk)
            draft.write(chunk)
    blob = (blobs / "draft").rename(blobs / checksum.hexdigest())
    return {"digest": f"sha256:{blob.name}", "size": blob.stat().st_size}
