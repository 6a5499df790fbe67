"""The checks that replay launch entries: ours on our samples, and the user's on their own programs."""

from dataclasses import replace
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
from envforge.render.vscode.shared_file import COMPOUNDS, CONFIGURATIONS, FOLDER, TASKS, SharedFile
from envforge.verify.probe import SAMPLES, SAMPLES_IN_IMAGE, Probe, too_few_gpus

_MARK = "the debugger stops here"
_SECONDS = 900
# For the replay to say where it had got to, before the container is taken down.
_SPARE_SECONDS = 30
_TENSOR = "shape=[3], dtype=int64, device=cpu, [1, 2, 3]"
_Exported = dict[str, dict[str, Any]]
"""The configurations, compounds and tasks, each by name."""


def debug_probes(plan: Plan, gpus: ContainerGpus) -> list[Probe]:
    framework, samples = plan.python_framework, _Samples(plan)
    exported = _exported(plan, of_defaults=True)

    def check(kind: str, *replays: dict[str, Any], why_skipped: str | None = None) -> Probe:
        probe = _replay(f"debug:{kind}", exported, list(replays), _SECONDS, why_skipped)
        loads_op = all(one["file"] == samples.path("run.py") for one in replays)
        return replace(probe, loads_op=loads_op, needs_ptrace=kind != "python")

    def on(file: str, name: str, *stops: dict[str, Any]) -> dict[str, Any]:
        return {"name": name, "file": file, "stops": stops}

    script, in_python, in_cpp = samples.path("run.py"), samples.in_python, samples.in_cpp
    steps_into = {"steps_into": framework.name} if framework else {}
    in_main = samples.stop("envforge_main.cpp", {"rows": "3"}, linked_to(plan) or "plain")
    probes = [
        check("python", on(script, defaults.PYTHON, in_python | steps_into)),
        check("gdb-python", on(script, defaults.GDB_ON_PYTHON, in_cpp)),
        check("mixed", on(script, defaults.MIXED, in_python, in_cpp)),
    ]
    if framework:
        in_worker = in_python | {"values": {"is_worker": "True"}}
        workers = on(script, defaults.PYTHON_WORKER, in_worker), on(script, defaults.GDB_WORKER, in_cpp)
        probes.append(check("launcher", *workers))
    attaching = samples.attach(defaults.ATTACH_GDB, "gdb"), samples.attach(defaults.ATTACH_PYTHON, "python")
    probes += [
        check("binary", on(in_main["file"], defaults.GDB_ON_CPP, in_main)),
        check("attach", *attaching),
    ]
    if plan.cuda:
        in_kernel = samples.stop("envforge_cuda_op.cu", {"threadIdx.x": "0"})
        why = (gpus.why_none or None) if plan.cuda.has_nvcc else "conda-forge has no cuda-gdb before CUDA 12"
        probes.append(
            check("cuda-gdb", on(samples.path("run_cuda.py"), defaults.CUDA_GDB, in_kernel), why_skipped=why)
        )
    return probes


def linked_to(plan: Plan) -> str | None:
    """The framework that a C++ program can link to."""
    if not plan.framework:
        return None
    if plan.python_framework and not FRAMEWORKS[plan.framework.name].wheel_links_programs:
        return None
    return plan.framework.name


def cpp_sample(plan: Plan) -> dict[str, Any]:
    file = f"{SAMPLES_IN_IMAGE}/{linked_to(plan)}/envforge_main.cpp"
    return {"exported": _exported(plan, of_defaults=True), "name": defaults.GDB_ON_CPP, "file": file}


def launch_probes(plan: Plan, gpus: ContainerGpus) -> list[Probe]:
    exported = _exported(plan, of_defaults=False) if plan.launches else {}
    return [_launch_probe(plan, launch, _needed_by(launch.name, exported), gpus) for launch in plan.launches]


def _needed_by(name: str, exported: _Exported) -> _Exported:
    """That entry, its halves and their tasks. All of them together could be too long for a command."""
    needed: _Exported = {kind: {} for kind in exported}
    waiting = [name]
    for wanted in waiting:
        for kind, members in exported.items():
            if wanted in members and wanted not in needed[kind]:
                member = needed[kind][wanted] = members[wanted]
                waiting += [
                    str(one) for one in (*member.get("configurations", ()), member.get("preLaunchTask"))
                ]
    return needed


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
        replay = _Samples(plan).attach(launch.name, launch.debugger)
    why = too_few_gpus(launch.gpus_needed(has_gpu=bool(gpus.gpus)), gpus)
    probe = _replay(f"launch:{launch.name}", exported, [replay], launch.timeout, why)
    # debugpy attaches to a process through gdb.
    return replace(probe, needs_ptrace=launch.debugger != "python" or launch.kind == "attach")


def _replay(id: str, exported: object, replays: list[Any], seconds: int, why_skipped: str | None) -> Probe:
    expected = {"exported": exported, "replays": replays, "python": layout.PYTHON, "seconds": seconds}
    return Probe(id, "replay.py", expected, seconds + _SPARE_SECONDS, layout.TOOLS_PYTHON, why_skipped)


def _exported(plan: Plan, *, of_defaults: bool) -> _Exported:
    """From the files that the editor reads. Beside a spec's own entries, the defaults are not in them."""
    launches = defaults.default_launches(plan.python_framework, plan.cuda) if of_defaults else plan.launches
    is_exported = not (of_defaults and plan.launches)
    members = launch_members(exported_launches(plan) if is_exported else launches)
    if is_exported:
        for slot in (CONFIGURATIONS, COMPOUNDS, TASKS):
            found = (
                SharedFile(plan.project.workspace / FOLDER / slot.file).members(slot) if members[slot] else {}
            )
            members[slot] = {name: found[name].data() for name in members[slot] if name in found}
            members[slot] |= {
                own: members[slot][name] for own, name in plan.exported_as.items() if name in members[slot]
            }
    return {str(slot.key): named for slot, named in members.items()}


class _Samples:
    def __init__(self, plan: Plan) -> None:
        self.name = plan.python_framework.name if plan.python_framework else "plain"
        self.in_python = self.stop("run.py", {"a": "[1, 2, 3]"})
        values = {"a": _TENSOR, "rows": "3"} if plan.python_framework else {"rows": "3"}
        self.in_cpp = self.stop("envforge_op.cpp", values) | {"python_frame": 'run.py", line'}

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

    def attach(self, name: str, debugger: str) -> dict[str, Any]:
        # cuda-gdb has no Python for our printers.
        bare = self.in_cpp | {"values": {"rows": "3"}, "python_frame": ""}
        stop = {"python": self.in_python, "gdb": self.in_cpp, "cuda-gdb": bare}[debugger]
        return {"name": name, "file": self.path("run.py"), "attaches": True, "stops": [stop]}
