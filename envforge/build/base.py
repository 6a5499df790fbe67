"""Finding the image to build on, with no pull where there is one already."""

from dataclasses import dataclass
from typing import Any

from envforge.common.platforms import Platform
from envforge.common.progress import Progress
from envforge.common.words import last_lines, redacted
from envforge.errors import HostError
from envforge.explain.explainer import explain_text
from envforge.explain.wording import described
from envforge.host.engine import Engine, docker_cli
from envforge.host.settings import Settings
from envforge.lock.base_image import mirrored, stand_in_for
from envforge.lock.model import LockedBase
from envforge.plan.facts import toolchain
from envforge.spec.project import Project


@dataclass(frozen=True)
class Base:
    reference: str
    id: str

    @property
    def digest(self) -> str | None:
        """By which any builder can pull it."""
        return self.reference.partition("@")[2] or None


def find_base(
    project: Project, locked: LockedBase, engine: Engine, settings: Settings, progress: Progress
) -> Base:
    stand_in = stand_in_for(locked.image, settings)
    is_nvidias = project.spec.base is None and locked.image != toolchain().default_base
    is_named, may_pull = project.spec.base is not None or is_nvidias, settings.registry != "none"

    def first_local(*references: str | None) -> Base | None:
        for reference in filter(None, references):
            image = engine.image(reference)
            if image and _may_be_for(project.platform, image.attrs):
                if reference == locked.image != locked.reference:
                    progress.note(f"using the local {reference}, which is not the one that the lock names")
                return Base(reference, str(image.id))
        return None

    wanted = stand_in or locked.reference
    pulled = mirrored(wanted, settings)
    if base := first_local(*([locked.reference, locked.image] if is_named else []), wanted, pulled):
        return base
    if may_pull and (digest := pulled.partition("@")[2]) and project.platform.machine != engine.machine:
        # For the builder to pull: an engine keeps one platform's image under a digest.
        return Base(pulled, digest)
    fault = "`registry: none` forbids a pull."
    if may_pull:
        progress.start(f"pull {pulled}")
        result = docker_cli("pull", "--quiet", f"--platform={project.platform}", pulled)
        progress.finish(f"pull {pulled}", "failed" if result.returncode else "done")
        fault = redacted(last_lines(result.stderr, 3))
    if base := first_local(pulled, locked.image):
        return base
    remedy = "Run `envforge setup --no-registry` to make a stand-in."
    if is_named and not stand_in:
        remedy = "Load it with `docker load`, or name a base that this machine has."
    if is_nvidias:
        remedy = (
            "Load it with `docker load`; or write `from: conda-forge` under `cuda`, which needs no registry."
        )
    if may_pull and pulled != wanted:
        remedy = f"Check `registry_mirror`, and run `docker login` if it needs a password.\n{remedy}"
    known = explain_text(fault)
    if any(failure.id == "pull-limit" for failure in known):
        remedy = "Then build again."  # the registry is within reach, so nothing has to replace it
    cause = f"the base image {wanted} is not here"
    raise HostError(cause, fault, *described(known), remedy, explanations=known)


def _may_be_for(platform: Platform, attrs: dict[str, Any]) -> bool:
    """An image for which the engine shows no platform is taken to fit.

    The containerd image store shows none for a pulled image if it had one of the layers in another
    compression (moby/moby#49784).
    """
    return not attrs["Architecture"] or f"{attrs['Os']}/{attrs['Architecture']}" == str(platform)
