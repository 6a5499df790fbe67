"""The projects that this machine's state knows, and which of their things may go."""

from dataclasses import dataclass
from pathlib import Path

from envforge.host.state import State
from envforge.render.compose_overrides import last_verified


@dataclass(frozen=True)
class Owner:
    state: State
    spec: Path | None

    @property
    def workspace(self) -> Path | None:
        return self.spec.parent if self.spec else None

    @property
    def is_gone(self) -> bool:
        try:
            return self.spec is not None and not (self.spec.exists() and self._is_still_a_variant)
        except OSError:
            return False

    @property
    def _is_still_a_variant(self) -> bool:
        folder = self.state.rendered
        return folder is None or folder.parent == self.workspace or folder.exists()

    @property
    def images(self) -> set[str]:
        """The last built, the last verified, and one that is being built."""
        rendered = self.state.rendered
        names = [*self.state.recall("build").values(), rendered and last_verified(rendered)]
        return {name for name in names if isinstance(name, str)}

    def has_instance(self, instance: str) -> bool:
        """Whatever the project was named at the time."""
        dash = "-" if "-" in instance else ""  # with Podman, the name has none
        return instance.endswith(f"{dash}{self.state.folder.name[:6]}")


@dataclass(frozen=True)
class CleanScope:
    cleaned: list[Owner]
    kept: list[Owner]
    repositories: set[str] | None
    """Those whose images are in question. None takes in what no known project owns, too."""

    def takes_image(self, tag: str) -> bool:
        """Two checkouts of one project share a repository, and can share an image."""
        is_in_question = self.repositories is None or repository(tag) in self.repositories
        return is_in_question and not any(tag in owner.images for owner in self.kept)

    def takes_instance(self, instance: str, *, has_our_volume: bool) -> bool:
        if any(owner.has_instance(instance) for owner in self.kept):
            return False
        is_cleaned = any(owner.has_instance(instance) for owner in self.cleaned)
        return is_cleaned or (self.repositories is None and has_our_volume)


def repository(tag: str) -> str:
    return tag.rpartition(":")[0]
