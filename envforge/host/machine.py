"""This machine, as one project's builds and containers see it."""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path

from envforge.common import layout
from envforge.common.files import with_home, write_text
from envforge.engine.base import Engine, host_user
from envforge.engine.discovery import connect
from envforge.errors import HostError
from envforge.host.addresses import names_loopback
from envforge.host.credentials import traces_of
from envforge.host.desktop import as_desktop_sees
from envforge.host.folders import state_root
from envforge.host.gpus import ContainerGpus, container_gpus, has_cdi_file, has_container_toolkit, host_gpus
from envforge.host.open_files import raised_limit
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
    security_options: tuple[str, ...] = ()
    """Those of `rootless`, `selinux` and `userns` that the engine has."""
    is_desktop: bool = False
    open_files: tuple[int, int] | None = None
    """The soft and hard limit to ask for, if the engine's own is too low."""
    engine_program: str = "docker"
    can_reach_loopback: bool = True

    @classmethod
    def load(cls, project: Project, engine: Engine | None) -> "Machine":
        """Given no engine, it goes by what the last one said, or else asks one if there is one."""
        settings, state = load_settings(), State.of(project)
        if engine:
            state.remember("engine", _facts_of(engine))
        elif "security" not in state.recall("engine"):
            with contextlib.suppress(HostError):
                state.remember("engine", _facts_of(connect(settings.engine)))
        known = state.recall("engine")
        is_desktop = bool(known.get("is_desktop"))
        if is_desktop and "network" not in settings.model_fields_set:
            # There the host's network is the virtual machine's, which does not have our loopback either.
            settings = settings.model_copy(update={"network": "default"})
        if not known.get("has_bridge", True):
            settings = settings.model_copy(update={"network": "host"})
        has_gpu = project.gpus == "auto" and state.recall("gpu").get("found")
        program = str(known.get("program", "docker"))
        if has_gpu is None:
            has_gpu = (has_cdi_file() if program == "podman" else has_container_toolkit()) and host_gpus()
        user, security = str(known.get("user", host_user())), tuple(known.get("security", ()))
        limit = state.recall("open-files").get("raised")
        open_files = (limit[0], limit[1]) if limit else None
        return cls(
            settings,
            state,
            user,
            bool(has_gpu),
            security,
            is_desktop,
            open_files,
            engine_program=program,
            can_reach_loopback=bool(
                known.get("can_reach_loopback", is_desktop or "rootless" not in security)
            ),
        )

    def with_gpus(self, project: Project, engine: Engine, image: str) -> tuple["Machine", ContainerGpus]:
        """Asks the engine what it can give a container of the image: the wanted GPUs, and open files."""
        return self._with_open_files(project, engine, image)._with_gpus(project, engine, image)

    def _with_open_files(self, project: Project, engine: Engine, image: str) -> "Machine":
        """A raised limit is asked for each time, since one that is out of date can stop a container."""
        if self.state.recall("open-files") == {"engine": engine.version, "raised": None}:
            return self
        limit = raised_limit(engine, image, project.platform)
        self.state.remember("open-files", {"engine": engine.version, "raised": limit})
        return replace(self, open_files=limit)

    def _with_gpus(self, project: Project, engine: Engine, image: str) -> tuple["Machine", ContainerGpus]:
        wanted = project.gpus
        if wanted == "none":
            why = "`container.gpus` is none" if project.spec.cuda else "a CPU image has no GPU"
            return self, ContainerGpus((), why)
        if project.platform.machine != engine.machine:
            return replace(self, has_gpu=False), ContainerGpus((), f"the engine is not {project.platform}")
        found = container_gpus(engine, image, wanted if isinstance(wanted, tuple) else ())
        self.state.remember("gpu", {"found": bool(found.gpus)})
        return replace(self, has_gpu=bool(found.gpus)), found

    @property
    def has_unreachable_source(self) -> bool:
        return not self.can_reach_loopback and any(map(names_loopback, self.settings.urls))

    @property
    def wheels(self) -> Path:
        return self.state.folder / "wheels"

    @property
    def secrets(self) -> dict[str, Path]:
        # A copy, since Docker Desktop can mount only some of the host's folders.
        bundle = {"ca-bundle": self.state.folder / "ca-bundle.crt"} if self.settings.ca_bundle else {}
        return {"machine": self.state.folder / "machine.env", **bundle}

    def write_secrets(self) -> None:
        settings = as_desktop_sees(self.settings) if self.is_desktop else self.settings
        if settings.ca_bundle:
            write_text(self.secrets["ca-bundle"], settings.ca_bundle.read_bytes())
            self.secrets["ca-bundle"].chmod(0o644)  # a container may run as any user
        variables = settings.client_variables(ca_bundle=layout.CA_BUNDLE)
        if traces := dict.fromkeys(trace for url in settings.urls for trace in traces_of(url)):
            variables["ENVFORGE_CREDENTIALS"] = "|".join(traces)  # with-network-config looks for these
        # sh and compose agree only on single quotes with none inside; in a URL, %27 means the same.
        lines = ["{}='{}'\n".format(name, value.replace("'", "%27")) for name, value in variables.items()]
        write_text(self.secrets["machine"], "".join(lines), private=True)
        self.wheels.mkdir(exist_ok=True)


def ready_engine() -> Engine:
    """An engine that can build and run our images."""
    engine = connect(load_settings().engine)
    engine.require_usable()
    require_readable_state(engine)
    return engine


def require_readable_state(engine: Engine) -> None:
    """docker reads a build's secrets and a container's compose files from the state folder."""
    if not engine.is_snap or engine.is_remote:
        return
    state, home = state_root().resolve(), with_home("~").resolve()
    if state.is_relative_to(home) and str(state.relative_to(home)).startswith("."):
        raise HostError(
            f"Docker is installed as a snap, which cannot read the hidden folder {state}",
            "Add `export ENVFORGE_STATE=~/envforge-state` to your shell's profile, and open a new shell.",
        )


def _facts_of(engine: Engine) -> dict[str, object]:
    security = {"rootless": engine.rootless, "selinux": engine.has_selinux, "userns": engine.remaps_users}
    return {
        "user": engine.container_user,
        "has_bridge": engine.has_bridge,
        "security": [option for option, is_on in security.items() if is_on],
        "is_desktop": engine.is_desktop,
        "program": engine.program,
        "can_reach_loopback": engine.can_reach_loopback,
    }
