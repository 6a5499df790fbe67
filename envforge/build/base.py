"""Finding the image to build on, with no pull where there is one already."""

from dataclasses import dataclass

from envforge.common import layout
from envforge.common.progress import Progress
from envforge.common.words import last_lines, redacted
from envforge.errors import HostError
from envforge.host.engine import SETUP_REMEDY, Engine, docker_cli
from envforge.host.settings import Settings
from envforge.lock.base_image import stand_in_for
from envforge.lock.model import LockedBase
from envforge.spec.project import Project


@dataclass(frozen=True)
class Base:
    reference: str
    id: str


def find_base(
    project: Project, locked: LockedBase, engine: Engine, settings: Settings, progress: Progress
) -> Base:
    stand_in = stand_in_for(project, settings)
    own = [locked.reference, locked.image] if project.spec.base or not stand_in else []
    for reference in [*own, *filter(None, [stand_in])]:
        if image := engine.image(reference):
            if locked.digest and reference == locked.image != locked.reference:
                progress.note(f"using the local {reference}, which is not the one that the lock names")
            return Base(reference, str(image.id))

    reference = stand_in or locked.reference
    remedy = SETUP_REMEDY if stand_in else "Load it with `docker load`, or name a base that this machine has."
    if not stand_in and not project.spec.base:
        remedy = "Run `envforge setup --no-registry` to make a stand-in for it."
    if settings.registry == "none":
        raise HostError(
            f"the base image {reference} is not here, and `registry: none` forbids a pull", remedy
        )
    with progress.step(f"pull {reference}"):
        result = docker_cli("pull", "--quiet", f"--platform={layout.PLATFORM}", reference)
        image = engine.image(reference)
        if result.returncode or image is None:
            raise HostError(
                f"cannot pull the base image {reference}", redacted(last_lines(result.stderr, 3)), remedy
            )
    return Base(reference, str(image.id))
