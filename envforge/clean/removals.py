"""Decides what goes, so that it can be said before it is done."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from envforge.clean import inventory
from envforge.clean.owners import CleanScope, Owner, repository
from envforge.common.progress import Progress
from envforge.engine.base import Engine
from envforge.host.folder_lock import locking
from envforge.host.state import SETTINGS_FILES, State
from envforge.render.compose import CACHE_VOLUME, HOME_VOLUME
from envforge.spec.project import Project
from envforge.verify.sandbox import check_containers


@dataclass(frozen=True)
class Removal:
    description: str
    perform: Callable[[], object]


@contextmanager
def removals(
    engine: Engine, project: Project | None, *, only_old: bool, progress: Progress
) -> Iterator[list[Removal]]:
    """Of one project, or of all. No build starts in their folders until the block ends."""
    owners = {state: Owner(state, state.spec) for state in State.all()}
    chosen, checks = list(owners.values()), check_containers(engine)
    repositories = set()
    if project:
        owners[State.of(project)] = Owner(State.of(project), project.path)
        chosen = [owner for owner in owners.values() if owner.spec == project.path]
        checks = {name: folder for name, folder in checks.items() if folder == project.workspace}
        repositories.add(project.repository)
    repositories |= {repository(tag) for owner in chosen for tag in owner.images}
    takes_all = not project and not only_old
    with ExitStack() as locks:
        folders = {*checks.values(), *filter(None, (owner.workspace for owner in chosen))}
        busy = {folder for folder in folders if not _is_idle(folder, locks)}
        for folder in sorted(busy):
            progress.note(f"skipping {folder}, because another envforge command is running there")
        cleaned = [one for one in chosen if one.workspace not in busy and (one.is_gone or not only_old)]
        kept = [one for one in owners.values() if one not in cleaned]
        scope = CleanScope(cleaned, kept, None if takes_all else repositories)
        left_checks = [name for name, folder in checks.items() if folder not in busy]
        found = list(_engine_objects(engine, scope, left_checks, progress))
        if takes_all and not busy:
            found += _download_caches(engine)
        for owner in cleaned:
            found += _state(owner)
        yield found


def _is_idle(folder: Path, locks: ExitStack) -> bool:
    try:
        return locks.enter_context(locking(folder))
    except (FileNotFoundError, NotADirectoryError):
        return True
    except PermissionError:  # another user's
        return False


def _engine_objects(
    engine: Engine, scope: CleanScope, checks: list[str], progress: Progress
) -> Iterator[Removal]:
    """Volumes come last, as they are how the rest of a compose project is found."""
    images = inventory.images(engine)
    volumes, networks = inventory.volumes(engine, CACHE_VOLUME), inventory.default_networks(engine)

    def goes(instance: str) -> bool:
        return scope.takes_instance(instance, has_our_volume=instance in volumes.values())

    users: dict[str, str] = {}
    for container in engine.runner.containers():
        instance = inventory.instance_of(container)
        if container.name in checks:
            description = f"remove the check's container {container.name}"
            yield Removal(description, partial(engine.runner.remove, container.id))
        elif container.is_stopped and instance and goes(instance):
            description = f"remove the stopped dev container {container.name}"
            yield Removal(description, partial(engine.runner.remove_stopped, container.id))
        else:
            users |= dict.fromkeys(container.uses, container.name)

    candidates: list[tuple[str, str, Callable[[str], object]]] = []
    candidates += [("image", tag, engine.images.remove) for tag in sorted(images) if scope.takes_image(tag)]
    candidates += [
        ("network", name, engine.storage.remove_network) for name in networks if goes(networks[name])
    ]
    homes = inventory.volumes(engine, HOME_VOLUME)
    candidates += [("home volume", name, engine.storage.remove_volume) for name in homes if goes(homes[name])]
    candidates += [
        ("cache volume", name, engine.storage.remove_volume) for name in volumes if goes(volumes[name])
    ]
    for kind, name, remove in candidates:
        if user := users.get(images.get(name, name)):
            progress.note(f"keeping the {kind} {name}, which the container {user} uses")
        else:
            yield Removal(f"remove the {kind} {name}", partial(remove, name))


def _download_caches(engine: Engine) -> Iterator[Removal]:
    for cache in engine.storage.download_caches():
        prune = partial(engine.storage.remove_cache_mount, cache.id)
        yield Removal(
            f"remove the cache of downloaded packages {cache.id} ({cache.size / 1e6:.0f} MB)", prune
        )


def _state(owner: Owner) -> Iterator[Removal]:
    """The editor's compose override names the settings and the wheel folder, so they stay with a spec."""
    folder = owner.state.folder
    paths = [path for path in folder.glob("*") if path.name not in (*SETTINGS_FILES, "wheels")]
    paths += folder.glob("wheels/*")
    if owner.is_gone:
        gone = (
            f"variant {owner.state.rendered}" if owner.spec and owner.spec.exists() else f"spec {owner.spec}"
        )
        yield Removal(f"remove {folder}, whose {gone} is gone", partial(shutil.rmtree, folder))
    elif paths:
        yield Removal(f"remove the log, check results and staged files in {folder}", partial(_delete, paths))


def _delete(paths: list[Path]) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
