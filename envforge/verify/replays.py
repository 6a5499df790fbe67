"""What the `replay` probe is given: launch entries as the editor reads them, and where they must stop."""

from pathlib import Path
from typing import Any

from envforge.common import layout
from envforge.frameworks import FRAMEWORKS
from envforge.host.gpus import ContainerGpus
from envforge.plan.launch import defaults
from envforge.plan.launch.matrix_names import exported_launches
from envforge.plan.launch.model import Launch
from envforge.plan.model import Plan
from envforge.render.vscode.launches import editor_text, launch_members
from envforge.render.vscode.shared_file import CONFIGURATIONS, FOLDER, TASKS, SharedFile
from envforge.verify.probe import SAMPLES, SAMPLES_IN_IMAGE, Probe, too_few_gpus

_MARK = "the debugger stops here"
# For the replay to say where it had got to, before the container is taken down.
SPARE_SECONDS = 30
_TENSOR = "[1, 2, 3] Tensor(shape=[3], dtype=int64, device=cpu)"
Replay = dict[str, Any]
"""The name of an entry, the file that is open in the editor, and the stops."""
_Exported = dict[str, dict[str, Any]]
"""The configurations and the tasks, each by name."""


def linked_to(plan: Plan) -> str | None:
    """The framework that a C++ program can link to."""
    if not plan.framework:
        return None
    if plan.python_framework and not FRAMEWORKS[plan.framework.name].wheel_links_programs:
        return None
    return plan.framework.name


def cpp_sample(plan: Plan) -> dict[str, Any]:
    file = f"{SAMPLES_IN_IMAGE}/{linked_to(plan)}/envforge_main.cpp"
    return {"exported": exported_entries(plan, of_defaults=True), "name": defaults.GDB_ON_CPP, "file": file}


def launch_probes(plan: Plan, gpus: ContainerGpus) -> list[Probe]:
    exported = exported_entries(plan, of_defaults=False) if plan.launches else {}
    return [_launch_probe(plan, launch, _needed_by(launch.name, exported), gpus) for launch in plan.launches]


def _needed_by(name: str, exported: _Exported) -> _Exported:
    """That entry and its task. All of them together could be too long for a command."""
    task = exported["configurations"].get(name, {}).get("preLaunchTask")
    wanted = {"configurations": name, "tasks": task}
    return {
        kind: {its_name: member for its_name, member in members.items() if its_name == wanted[kind]}
        for kind, members in exported.items()
    }


def _launch_probe(plan: Plan, launch: Launch, exported: _Exported, gpus: ContainerGpus) -> Probe:
    """An entry that attaches has no program of its own, so it is tried on our sample."""
    stops = [
        {"file": editor_text(place.file), "line": place.line, "is_python": place.is_python}
        for place in launch.break_at
    ]
    first_line = {
        "file": editor_text(launch.source or launch.target),
        "line": 0,
        "is_python": launch.kind != "compiled",
    }
    replay = {
        "name": launch.name,
        "stops": stops or [first_line],
        "is_module": launch.kind == "module" and not stops,
    }
    if launch.kind == "attach":
        replay = Samples(plan).attach(launch.name, launch.debugger)
    why = too_few_gpus(launch.gpus_needed(has_gpu=bool(gpus.gpus)), gpus)
    return Probe(
        f"launch:{launch.name}",
        "replay",
        replay_input(exported, [replay], launch.timeout),
        launch.timeout + SPARE_SECONDS,
        python=layout.TOOLS_PYTHON,
        why_skipped=why,
        # debugpy attaches to a process through gdb.
        needs_ptrace=launch.debugger != "python" or launch.kind == "attach",
    )


def replay_input(exported: _Exported, replays: list[Replay], seconds: int) -> dict[str, Any]:
    return {"exported": exported, "replays": replays, "python": layout.PYTHON, "seconds": seconds}


def exported_entries(plan: Plan, *, of_defaults: bool) -> _Exported:
    """From the files that the editor reads. A spec's own entry may have taken the name of a default."""
    ours = defaults.default_launches(plan.python_framework, plan.cuda)
    if of_defaults and {launch.name for launch in ours} & {launch.name for launch in plan.launches}:
        members = launch_members(ours)
        return {str(slot.key): named for slot, named in members.items()}
    wanted = {plan.exported_as.get(one.name, one.name) for one in (ours if of_defaults else plan.launches)}
    members = launch_members(launch for launch in exported_launches(plan) if launch.name in wanted)
    for slot in filter(members.get, (CONFIGURATIONS, TASKS)):
        in_file = SharedFile(plan.project.workspace / FOLDER / slot.file).members(slot)
        entries = {name: in_file[name].data() for name in members[slot] if name in in_file}
        renamed = {own: entries[name] for own, name in plan.exported_as.items() if name in entries}
        members[slot] = entries | renamed
    return {str(slot.key): named for slot, named in members.items()}


class Samples:
    """Our sample programs for the plan's framework, and the places in them where a debugger must stop."""

    def __init__(self, plan: Plan) -> None:
        self.name = plan.python_framework.name if plan.python_framework else "plain"
        self.in_python = self.stop("run.py", {"a": "[1, 2, 3]"})
        values = {"a": _TENSOR, "rows": "3"} if plan.python_framework else {"rows": "3"}
        self.in_cpp = self.stop("envforge_op.cpp", values) | {"python_frame": "run.py"}

    def path(self, file: str, folder: str | None = None) -> str:
        return f"{SAMPLES_IN_IMAGE}/{folder or self.name}/{file}"

    def stop(self, file: str, values: dict[str, str], folder: str | None = None) -> dict[str, Any]:
        text = Path(SAMPLES, folder or self.name, file).read_text(encoding="utf-8")
        line = text[: text.index(_MARK)].count("\n") + 1
        return {
            "file": self.path(file, folder),
            "line": line,
            "is_python": file.endswith(".py"),
            "values": values,
        }

    def launch(self, name: str, *stops: dict[str, Any], file: str | None = None) -> Replay:
        return {"name": name, "file": file or self.path("run.py"), "stops": stops}

    def attach(self, name: str, debugger: str) -> Replay:
        # cuda-gdb has no Python for our printers.
        bare = self.in_cpp | {"values": {"rows": "3"}, "python_frame": ""}
        stop = {"python": self.in_python, "cuda-gdb": bare}.get(debugger, self.in_cpp)
        return {"name": name, "file": self.path("run.py"), "attaches": True, "stops": [stop]}
