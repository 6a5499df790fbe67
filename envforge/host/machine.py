"""This machine, as one project's builds and containers see it."""

from dataclasses import dataclass, replace
from pathlib import Path

from envforge.common import layout
from envforge.common.files import write_text
from envforge.host.credentials import traces_of
from envforge.host.engine import Engine, host_user
from envforge.host.gpus import ContainerGpus, container_gpus, has_container_toolkit, host_gpus
from envforge.host.settings import Settings, load_settings
from envforge.host.state import State
from envforge.spec.project import Project


@dataclass(frozen=True)
class Machine:
    """The settings, and the files outside the workspace that carry them."""

    settings: Settings
    state: State
    user: str
    has_gpu: bool
    """Whether the engine can give a container one."""

    @classmethod
    def of(cls, project: Project, engine: Engine | None) -> "Machine":
        """With no engine to ask, it goes by what the last one said."""
        settings, state = load_settings(), State.of(project)
        if engine:
            state.remember("engine", {"user": engine.container_user, "has_bridge": engine.has_bridge})
        known = state.recall("engine")
        if not known.get("has_bridge", True):
            settings = settings.model_copy(update={"network": "host"})
        has_gpu = project.gpus == "auto" and state.recall("gpu").get("found")
        if has_gpu is None:
            has_gpu = has_container_toolkit() and host_gpus()
        return cls(settings, state, str(known.get("user", host_user())), bool(has_gpu))

    def with_gpus(self, project: Project, engine: Engine, image: str) -> tuple["Machine", ContainerGpus]:
        """Asks the engine for the GPUs that the project wants."""
        wanted = project.gpus
        if wanted == "none":
            why = "`container.gpus` is none" if project.spec.cuda else "a CPU image has none"
            return self, ContainerGpus((), why)
        if project.platform.machine != engine.machine:
            return replace(self, has_gpu=False), ContainerGpus((), f"the engine is not {project.platform}")
        found = container_gpus(engine, image, wanted if isinstance(wanted, tuple) else ())
        self.state.remember("gpu", {"found": bool(found.gpus)})
        return replace(self, has_gpu=bool(found.gpus)), found

    @property
    def wheels(self) -> Path:
        return self.state.folder / "wheels"

    @property
    def secrets(self) -> dict[str, Path]:
        bundle = {"ca-bundle": self.settings.ca_bundle} if self.settings.ca_bundle else {}
        return {"machine": self.state.folder / "machine.env", **bundle}

    def write_secrets(self) -> None:
        variables = self.settings.client_variables(ca_bundle=layout.CA_BUNDLE)
        if traces := dict.fromkeys(trace for url in self.settings.urls for trace in traces_of(url)):
            variables["ENVFORGE_CREDENTIALS"] = "|".join(traces)  # for scripts/online to look for
        # sh and compose agree only on single quotes with none inside; in a URL, %27 means the same.
        lines = ["{}='{}'\n".format(name, value.replace("'", "%27")) for name, value in variables.items()]
        write_text(self.secrets["machine"], "".join(lines), private=True)
        self.wheels.mkdir(exist_ok=True)
