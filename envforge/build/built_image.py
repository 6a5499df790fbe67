"""A built image, and the labels that say what it was made of."""

import os
import re
import shutil
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from envforge.build.local_sources import local_contexts
from envforge.common.git import commit_of, git
from envforge.common.hashing import digest, file_sha256
from envforge.engine.base import Engine
from envforge.engine.model import BaseImage
from envforge.errors import InputError
from envforge.host.state import State
from envforge.plan.model import Plan
from envforge.render.compose_overrides import INPUTS_LABEL
from envforge.spec.project import Project

BASE_ID_LABEL = "dev.envforge.base-id"
NAME_LABEL = "dev.envforge.image"
LOCK_LABEL = "dev.envforge.lock"
_OCI = "org.opencontainers.image"
BASE_LABEL = f"{_OCI}.base.name"
CREATED_LABEL = f"{_OCI}.created"
_REMOTE = re.compile(r"(?:https?://(?:[^/]*@)?([\w.:-]+)/|(?:ssh://)?\w+@([\w.-]+)(?::\d+/|[:/]))([\w./~-]+)")


@dataclass(frozen=True)
class BuiltImage:
    name: str
    id: str
    inputs: str
    base_id: str
    content: str
    """Unlike the id, it stays when only the labels change."""


def last_built(project: Project, engine: Engine) -> BuiltImage:
    name = State.of(project).recall("build").get("image")
    image = engine.images.find(name) if isinstance(name, str) else None
    if image is None:
        cause = f"the image {name} is gone" if name else "no image has been built from this spec"
        only = f" --only {project.variant}" if project.variant else ""
        raise InputError(cause, f"Run `envforge build{only}` first.")
    inputs, base_id = (image.labels.get(label, "") for label in (INPUTS_LABEL, BASE_ID_LABEL))
    return BuiltImage(str(name), image.id, inputs, base_id, image.content)


def image_digest(inputs: str, base_id: str, source_digests: Iterable[str]) -> str:
    """Of all that an image is made of. It ends the image's tag."""
    return digest(inputs, base_id, *source_digests)


def has_todays_sources(image: BuiltImage, plan: Plan) -> bool:
    """Whether the local sources that were compiled into it are those on the disk. The tag tells."""
    digests = [sources.digest for sources in local_contexts(plan).values()]
    return not digests or image.name.endswith(image_digest(image.inputs, image.base_id, digests))


def labels_of(plan: Plan, name: str, inputs: str, base: BaseImage) -> dict[str, str]:
    project, epoch = plan.project, os.environ.get("SOURCE_DATE_EPOCH", "")
    created = time.gmtime(int(epoch) if epoch.isdigit() else None)
    parts = (f"Python {plan.python}", plan.framework, plan.cuda and f"CUDA {plan.cuda.version}")
    labels = {
        NAME_LABEL: name,
        INPUTS_LABEL: inputs,
        BASE_ID_LABEL: base.id,
        LOCK_LABEL: f"sha256:{file_sha256(project.lock_path)}",
        CREATED_LABEL: time.strftime("%Y-%m-%dT%H:%M:%SZ", created),
        f"{_OCI}.title": project.name,
        f"{_OCI}.description": ", ".join(str(part) for part in (*parts, plan.compiler.label) if part),
        f"{_OCI}.version": name.rpartition(":")[2],
        BASE_LABEL: base.reference,
        f"{_OCI}.base.digest": base.digest,
        **_of_checkout(project.workspace),
    }
    return {key: value for key, value in labels.items() if value}


def _of_checkout(workspace: Path) -> dict[str, str | None]:
    if not shutil.which("git"):
        return {}
    url = git(workspace, "config", "remote.origin.url").stdout.decode(errors="replace").strip()
    # As a web address, without the token that a CI service puts in it.
    remote = _REMOTE.fullmatch(url)
    return {
        f"{_OCI}.source": remote and f"https://{remote[1] or remote[2]}/{remote[3].removesuffix('.git')}",
        f"{_OCI}.revision": commit_of(workspace, "HEAD"),
    }


def is_our_tag(tag: str, labels: Mapping[str, str]) -> bool:
    """An image built FROM ours inherits the labels, but not the one tag that they spell out."""
    if NAME_LABEL in labels:
        # The second is the one that the editor pulls.
        pushed = re.sub(r"[0-9a-f]{12}$", f"files-{labels.get(INPUTS_LABEL)}", labels[NAME_LABEL])
        return tag in (labels[NAME_LABEL], pushed)
    # An earlier release's.
    made_of = digest(labels.get(INPUTS_LABEL), labels.get(BASE_ID_LABEL))
    return tag.startswith("envforge/") and tag.endswith(f":{made_of}")
