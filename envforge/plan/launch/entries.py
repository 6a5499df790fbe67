"""From the spec's `launch` entries to launches, refusing those that cannot work."""

import re
from dataclasses import dataclass
from typing import Literal, NoReturn

from envforge.errors import InputError
from envforge.formats.variables import Value, Variable
from envforge.frameworks import FRAMEWORKS
from envforge.frameworks.model import FrameworkPlan
from envforge.plan.image_variables import Trait, image_variables, is_tool_setting, variables_with
from envforge.plan.launch import cmake_tasks
from envforge.plan.launch.expand import Scope
from envforge.plan.launch.model import Launch, Location, launcher_arguments
from envforge.plan.model import CudaPlan
from envforge.spec.launch import LAUNCHERS, LaunchEntry
from envforge.spec.project import Project


def plan_launches(
    project: Project, framework: FrameworkPlan | None, cuda: CudaPlan | None
) -> tuple[tuple[Launch, ...], tuple[str, ...]]:
    """The launches, and notes."""
    launches: dict[str, Launch] = {}
    notes: list[str] = []
    for index, entry in enumerate(project.spec.launch):
        reader = _Reader(project, index, entry, _scope(project, framework, cuda))
        if entry.name in launches:
            reader.refuse(
                "name", f"two launch entries are named `{entry.name}`", "Rename one of the entries."
            )
        lacks_debugger = entry.debugger == "cuda-gdb" and not (cuda and cuda.has_nvcc)
        if project.in_matrix and (
            lacking := "cuda-gdb" if lacks_debugger else _lacking_launcher(entry, framework)
        ):
            notes.append(
                f"{project.place('launch', index)}: "
                f"this entry is left out of the variants that have no {lacking}"
            )
            continue
        if lacks_debugger:
            remedy = "Write `from: nvidia-image` under `cuda`." if cuda else "Add `cuda: auto` to the spec."
            reader.refuse("debugger", "this image has no cuda-gdb", remedy)
        launches[entry.name] = reader.launch(framework)
        notes += reader.notes(launches[entry.name])
    return tuple(launches.values()), tuple(notes)


def _lacking_launcher(entry: LaunchEntry, framework: FrameworkPlan | None) -> str | None:
    named = entry.launcher.module if entry.launcher and entry.launcher.module in LAUNCHERS else None
    return None if framework and FRAMEWORKS[framework.name].launcher == named else named


def _scope(project: Project, framework: FrameworkPlan | None, cuda: CudaPlan | None) -> Scope:
    spec = project.spec
    assigned = {**spec.env, **dict(text.partition("=")[::2] for text in spec.container.env)}
    certain = {name for name, value in assigned.items() if re.sub(r"\$\w+|:", "", value)}
    in_image = image_variables(
        has_cuda=cuda is not None, has_nvcc=bool(cuda and cuda.has_nvcc), has_fast_compile=spec.fast_compile
    )
    certain |= in_image & variables_with(Trait.PATH)
    if framework:
        certain |= set(FRAMEWORKS[framework.name].variables("", ""))
    return Scope(certain, set(assigned), base_may_set_any=spec.base is not None)


@dataclass(frozen=True)
class _Reader:
    project: Project
    index: int
    entry: LaunchEntry
    scope: Scope

    def refuse(self, key: str, cause: str, remedy: str) -> NoReturn:
        raise InputError(cause, remedy, place=self.project.place("launch", self.index, key))

    def launch(self, framework: FrameworkPlan | None) -> Launch:
        entry, scope = self.entry, self.scope
        scope.own["PWD"] = scope.path(".")
        scope.own["PWD"] = cwd = scope.path(entry.cwd)
        for name, value in entry.env.items():
            scope.assign(name, value)
        launch = Launch(
            entry.name,
            entry.debugger,
            self._kind(),
            target=scope.path(entry.program) if entry.program else scope.value(entry.module or ""),
            args=tuple(map(scope.value, entry.args)),
            env={name: scope.own[name] for name in entry.env},
            cwd=cwd,
            launcher=self._launcher(framework),
            rank=self._rank(),
            before=entry.before,
            debug_build=entry.debug_build,
            break_at=tuple(map(self._location, entry.break_at)),
            timeout=entry.timeout,
            gpus=int(entry.debugger == "cuda-gdb") if entry.gpus is None else entry.gpus,
            gpus_if_any=self._gpus_for_ranks(),
        )
        self._refuse_what_would_change(launch)
        if launch.kind != "compiled":
            return launch
        if str(launch.target[-1]).endswith(cmake_tasks.SOURCE_SUFFIXES):
            return cmake_tasks.from_one_file(launch)
        is_cmakes = not entry.before and (self.project.workspace / "CMakeLists.txt").is_file()
        return cmake_tasks.from_cmake_project(launch) if is_cmakes else launch

    def notes(self, launch: Launch) -> list[str]:
        entry, place = self.entry, self.project.place("launch", self.index)
        notes = [
            f"{place}: the spec does not set {name}, so ${name} is left out of the path list"
            for name in dict.fromkeys(self.scope.left_out)
        ]
        notes += (
            f"{place}: nothing sets {name}, so ${name} is empty; set it under the entry's `env`, "
            f"or pass the host's value with `container.env`; for the literal text, write $${name}"
            for name in self._unset_in(launch)
        )
        for text in (entry.program or "", entry.cwd, *entry.args, *entry.env.values()):
            if match := re.search(r"\$\{(\w+)\}", text.replace("$$", "")):
                notes.append(f"{place}: `{match[0]}` is not expanded; write ${match[1]} to expand it")
        if folder := cmake_tasks.foreign_cache(launch, self.project.workspace):
            notes.append(
                f"{place}: CMake created {folder} outside the container, "
                "and will refuse to use that folder inside it; use $BUILD_DIR"
            )
        return notes

    def _unset_in(self, launch: Launch) -> list[str]:
        if self.scope.base_may_set_any:
            return []
        personal = {text.partition("=")[0] for text in self.project.personal.env}
        known = self.scope.certain | self.scope.possible | personal
        words = (launch.cwd, *launch.launcher, launch.target, *launch.args)
        names = dict.fromkeys(part.name for word in words for part in word if isinstance(part, Variable))
        return [name for name in names if name not in known and not is_tool_setting(name)]

    def _refuse_what_would_change(self, launch: Launch) -> None:
        """What a debugger would alter, with no way to quote it."""
        if launch.debugger == "python":
            for first, *rest in filter(None, (*launch.launcher, *launch.args)):
                if str(first).startswith("~"):
                    self.refuse("args", "the editor's terminal would expand this `~`", "Write $HOME.")
                if (first in ("<", ">") and not rest) or any("\t" in str(part) for part in (first, *rest)):
                    cause = "the editor's terminal does not quote a tab, or a lone `<` or `>`"
                    self.refuse(
                        "args", cause, "Join the argument to its option with `=`, or write `debugger: mixed`."
                    )
            return
        for name, value in self.entry.env.items():
            if value != value.strip() or value.startswith("="):
                self.refuse(
                    "env",
                    f"gdb would remove the `=` or the spaces around {name}",
                    "Set the variable in `container.env`.",
                )

    def _kind(self) -> Literal["script", "module", "compiled", "attach"]:
        entry = self.entry
        if not entry.program:
            return "attach" if entry.attach else "module"
        wants_script = entry.debugger in ("python", "mixed") or entry.launcher is not None
        ending = str(self.scope.path(entry.program)[-1])
        if wants_script and ending.endswith(cmake_tasks.SOURCE_SUFFIXES):
            remedy = "Name the Python script; or write `debugger: gdb`, with no launcher."
            self.refuse("program", f"{entry.program} is not a Python script", remedy)
        return "script" if wants_script or ending.endswith(".py") else "compiled"

    def _launcher(self, framework: FrameworkPlan | None) -> tuple[Value, ...]:
        entry, launcher = self.entry, self.entry.launcher
        is_named = launcher is not None and launcher.module in LAUNCHERS
        if "nproc" in entry.model_fields_set and not is_named:
            remedy = (
                "Put the number of workers in the launcher's `args`."
                if launcher
                else "Add `launcher`, or remove `nproc`."
            )
            self.refuse("nproc", "`nproc` works only with torchrun and Paddle's launcher", remedy)
        if launcher is None:
            return ()
        if entry.module and entry.debugger == "python" and launcher.module != "torchrun":
            self.refuse("module", "this launcher needs a script, not a module", "Name the file in `program`.")
        own = tuple(map(self.scope.value, launcher.args))
        if not is_named:
            return ((launcher.module,), *own)
        if not framework or _lacking_launcher(entry, framework):
            remedy = "Add `torch` or `paddle` to the spec."
            if framework:
                remedy = f"Write `launcher: {FRAMEWORKS[framework.name].launcher}`."
            self.refuse("launcher", f"this image has no launcher `{launcher.module}`", remedy)
        return (*launcher_arguments(framework, entry.nproc), *own)

    def _gpus_for_ranks(self) -> int:
        """Paddle's launcher gives each rank a visible GPU of its own, unless the spec names the devices."""
        entry, spec = self.entry, self.project.spec
        if not (spec.cuda and entry.launcher and entry.launcher.module == FRAMEWORKS["paddle"].launcher):
            return 0
        in_container = (text.partition("=")[0] for text in spec.container.env)
        if "CUDA_VISIBLE_DEVICES" in {*entry.env, *spec.env, *in_container}:
            return 0
        return entry.nproc

    def _rank(self) -> int | None:
        entry, rank = self.entry, self.entry.rank
        if rank is None:
            return None
        if not (entry.launcher or entry.attach):
            self.refuse("rank", "there are no ranks without a launcher", "Add `launcher`, or remove `rank`.")
        if entry.debugger == "python":
            self.refuse(
                "rank",
                "`rank` works only with the native debuggers",
                "Remove `rank`. debugpy follows every rank.",
            )
        if entry.launcher and entry.launcher.module in LAUNCHERS and rank >= entry.nproc:
            self.refuse("rank", f"there is no rank {rank}", f"Write `nproc: {rank + 1}` or more.")
        return rank

    def _location(self, text: str) -> Location:
        file, _, line = text.rpartition(":")
        location, debugger = Location(self.scope.path(file), int(line)), self.entry.debugger
        if debugger != "mixed" and location.is_python != (debugger == "python"):
            language = "Python" if location.is_python else "C++"
            self.refuse(
                "break_at",
                f"the debugger `{debugger}` does not stop in {language}",
                "Write `debugger: mixed`.",
            )
        return location
