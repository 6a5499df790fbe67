"""This machine, as one project's builds and containers see it."""

from dataclasses import dataclass
from pathlib import Path

from envforge.common import layout
from envforge.common.files import write_text
from envforge.host.engine import Engine, host_user
from envforge.host.settings import Settings, load_settings
from envforge.host.state import State
from envforge.spec.project import Project


@dataclass(frozen=True)
class Machine:
    """The settings, and the files outside the workspace that carry them."""

    settings: Settings
    state: State
    user: str

    @classmethod
    def of(cls, project: Project, engine: Engine | None) -> "Machine":
        """With no engine to ask, it goes by what the last one said."""
        settings, state = load_settings(), State.of(project)
        if engine:
            state.remember("engine", {"user": engine.container_user, "has_bridge": engine.has_bridge})
        known = state.recall("engine")
        if not known.get("has_bridge", True):
            settings = settings.model_copy(update={"network": "host"})
        return cls(settings, state, str(known.get("user", host_user())))

    @property
    def wheels(self) -> Path:
        return self.state.folder / "wheels"

    @property
    def secrets(self) -> dict[str, Path]:
        bundle = {"ca-bundle": self.settings.ca_bundle} if self.settings.ca_bundle else {}
        return {"machine": self.state.folder / "machine.env", **bundle}

    def write_secrets(self) -> None:
        variables = self.settings.client_variables(ca_bundle=layout.CA_BUNDLE)
        # sh and compose agree only on single quotes with none inside; in a URL, %27 means the same.
        lines = ["{}='{}'\n".format(name, value.replace("'", "%27")) for name, value in variables.items()]
        write_text(self.secrets["machine"], "".join(lines), private=True)
        self.wheels.mkdir(exist_ok=True)
