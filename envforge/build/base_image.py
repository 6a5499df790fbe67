"""Finding the image to build on, with no pull where there is one already."""

from envforge.common.progress import Progress
from envforge.engine.base import Engine
from envforge.engine.errors import RegistryError
from envforge.engine.model import BaseImage
from envforge.errors import HostError
from envforge.explain.match import explain_text
from envforge.explain.messages import describe
from envforge.host.settings import Settings
from envforge.lock.base_image import mirrored, stand_in_for
from envforge.lock.model import LockedBase
from envforge.plan.compat_data import toolchain
from envforge.spec.project import Project


def find_base(
    project: Project, locked: LockedBase, engine: Engine, settings: Settings, progress: Progress
) -> BaseImage:
    stand_in = stand_in_for(locked.image, settings)
    is_nvidias = project.spec.base is None and locked.image != toolchain().default_base
    is_named = project.spec.base is not None or is_nvidias
    may_pull = settings.registry != "none"

    def first_local(*references: str) -> BaseImage | None:
        for reference in references:
            image = engine.images.find(reference)
            if image and image.platform in (str(project.platform), None):
                if reference == locked.image != locked.reference:
                    progress.note(
                        f"using the local {reference}, which differs from the image in the lock file"
                    )
                return BaseImage(reference, image.id)
        return None

    wanted = stand_in or locked.reference
    pulled = mirrored(wanted, settings)
    named = [locked.reference, locked.image] if is_named else []
    if base := first_local(*named, wanted, pulled):
        return base
    digest = pulled.partition("@")[2]
    if may_pull and digest and project.platform.machine != engine.machine:
        # For the builder to pull: an engine keeps one platform's image under a digest.
        return BaseImage(pulled, digest)
    reason = _pull(pulled, project, engine, progress) if may_pull else "`registry: none` forbids a pull."
    if base := first_local(pulled, locked.image):
        return base

    load = f"Load the image with `{engine.program} load`"
    if is_nvidias:
        remedy = f"{load}; or write `from: conda-forge` under `cuda`, which needs no registry."
    elif is_named and not stand_in:
        remedy = f"{load}, or name a base that this machine has."
    else:
        remedy = "Run `envforge setup --no-registry` to make a stand-in base image."
    if may_pull and pulled != wanted:
        remedy = (
            f"Check `registry_mirror`, and run `{engine.program} login` if it needs a password.\n{remedy}"
        )
    known = explain_text(reason)
    if any(failure.id == "pull-limit" for failure in known):
        remedy = "Then build again."  # the registry is within reach, so nothing has to replace it
    cause = f"the base image {wanted} is not on this machine"
    raise HostError(cause, reason, *describe(known), remedy, explanations=known)


def _pull(reference: str, project: Project, engine: Engine, progress: Progress) -> str:
    """Returns the engine's message if the pull fails."""
    try:
        with progress.step(f"pull {reference}"):
            engine.images.pull(reference, str(project.platform))
    except RegistryError as error:
        return error.cause
    return ""
