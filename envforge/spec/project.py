"""A spec file, read and checked, with the folder that it stands for."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from envforge.common import layout
from envforge.common.files import display_path
from envforge.common.hashing import digest, project_key
from envforge.common.platforms import AMD64, Platform
from envforge.errors import InputError, Place
from envforge.formats.validation import require_format_version, validate
from envforge.formats.yaml_tree import Node, read_yaml
from envforge.spec.aliases import with_usual_keys
from envforge.spec.container import Container
from envforge.spec.model import FORMAT_VERSION, PersonalSpec, Spec

DEFAULT_SPEC = Path(layout.DEFAULT_SPEC)
PERSONAL_SPEC = "envforge.local.yaml"
DEVCONTAINER = ".devcontainer"
DEFAULT_ENVIRONMENT = "default"
_MAX_NAME_LENGTH = 48


@dataclass(frozen=True)
class Project:
    path: Path
    spec: Spec
    personal: Container
    tree: Node
    environment: str = DEFAULT_ENVIRONMENT
    """Its key in the lock."""
    platform: Platform = AMD64
    variant: str | None = None
    """Tells it from the file's other variants: those of a matrix, and those for another platform."""

    @property
    def label(self) -> str:
        """What reports and --only call it."""
        return self.variant or self.name

    @property
    def in_matrix(self) -> bool:
        return self.environment != DEFAULT_ENVIRONMENT

    @property
    def repository(self) -> str:
        return self.spec.image or f"envforge/{self.name}"

    def image_name(self, *parts: str) -> str:
        return f"{self.repository}:{'-'.join(filter(None, (self.variant, *parts))) or 'latest'}"

    @property
    def folder(self) -> str:
        """Of its rendered files, from the workspace."""
        return f"{DEVCONTAINER}/{self.variant}" if self.variant else DEVCONTAINER

    @property
    def workspace(self) -> Path:
        return self.path.parent

    @property
    def name(self) -> str:
        return self.fixed_name or safe_name(self.workspace.name)

    @property
    def fixed_name(self) -> str | None:
        """Rendered files may hold only this one, since a clone's folder can have any name."""
        return self.spec.name and safe_name(self.spec.name)

    @property
    def instance(self) -> str:
        return f"{self.compose_name(self.name)}-{self.key[:6]}"

    @property
    def key(self) -> str:
        """Tells it from every other on the machine, a second checkout included."""
        return project_key(self.path, self.variant)

    def compose_name(self, name: str) -> str:
        return f"{name}-{self.variant.replace('.', '_')}" if self.variant else name

    @property
    def lock_path(self) -> Path:
        is_yaml = self.path.suffix.lower() in (".yaml", ".yml")
        return self.path.with_name(f"{self.path.stem if is_yaml else self.path.name}.lock")

    @property
    def gpus(self) -> str | tuple[str, ...]:
        """What the container asks for. Unlike their other settings, a person's choice replaces the spec's."""
        return self.gpus_of(
            self.personal if "gpus" in self.personal.model_fields_set else self.spec.container
        )

    def gpus_of(self, container: Container) -> str | tuple[str, ...]:
        return "none" if container.gpus == "auto" and not self.spec.cuda else container.gpus

    def place(self, *path: str | int) -> Place:
        return self.tree.find(path).place


def new_spec_path(path: Path) -> Path:
    """For a spec that need not exist yet: a name with no suffix is taken for its folder."""
    return path / DEFAULT_SPEC if path.is_dir() or (not path.exists() and not path.suffix) else path


def load_project(path: Path) -> Project:
    if path.is_dir():
        path = path / DEFAULT_SPEC
    if not path.exists():
        raise InputError(
            f"there is no spec at {display_path(path)}",
            "Give the path of a spec, or create a spec with `envforge init`.",
        )
    return project_of(read_yaml(path), path)


def project_of(tree: Node, path: Path) -> Project:
    tree = with_usual_keys(tree, Spec)
    require_format_version(tree, "spec", FORMAT_VERSION)
    path = path.parent.resolve() / path.name
    return Project(path, validate(Spec, tree), _personal_settings(path.with_name(PERSONAL_SPEC)), tree)


def _personal_settings(path: Path) -> Container:
    if not path.exists():
        return Container()
    tree = with_usual_keys(read_yaml(path), PersonalSpec)
    require_format_version(tree, "spec", FORMAT_VERSION)
    return validate(PersonalSpec, tree).container


def safe_name(text: str) -> str:
    """A name that is valid for an image, a compose project and a host."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    name = "-".join(re.findall(r"[a-z0-9]+", letters.lower()))
    if name and letters.isascii() and len(name) <= _MAX_NAME_LENGTH:
        return name
    # What was dropped still has to tell two folders apart.
    return f"{name[: _MAX_NAME_LENGTH - 7].rstrip('-') or 'env'}-{digest(letters)[:6]}"
