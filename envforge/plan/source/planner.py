"""From `build_from_source` to the plan of that build."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from envforge.common.text import join_words
from envforge.common.versions import minor
from envforge.errors import InputError, Place
from envforge.frameworks import FRAMEWORKS
from envforge.frameworks.model import DerivedVariable, FrameworkPlan, SourceBuildOptions
from envforge.plan.archs import capability
from envforge.plan.extensions.model import ExtensionPlan, ExtensionSource
from envforge.plan.model import CudaPlan, Decision, Request, Requests
from envforge.plan.pip_requests import pip_request
from envforge.plan.source.model import Folder, SourcePlan
from envforge.plan.source.origin import choose_origin, refuse_empty_submodules
from envforge.plan.source.recipes import fitting, holds, recipes_of
from envforge.plan.source.switches import (
    all_variables,
    switch_notes,
    switches_among,
    typed_variables,
    with_build_type,
)
from envforge.spec.extension import Extension
from envforge.spec.project import Project
from envforge.spec.source_build import KEY, SourceBuild


@dataclass(frozen=True)
class SourceChoice:
    plan: SourcePlan
    requests: Requests
    companions: tuple[ExtensionPlan, ...]
    decisions: tuple[Decision, ...]


def choose_source(
    project: Project,
    spec: SourceBuild,
    framework: FrameworkPlan,
    python: str,
    cuda: CudaPlan | None,
    extensions: Sequence[ExtensionPlan],
) -> SourceChoice:
    name, version, recipes = framework.name, framework.version, recipes_of(framework.name)
    _refuse_what_cannot_be_built(project, spec, framework, cuda)
    typed = typed_variables(project, spec, name)
    wanted = SourceBuildOptions(
        version, minor(python), "", cuda.archs if cuda else None, bool(cuda and cuda.cudnn)
    )
    wanted = with_build_type(wanted, spec, typed, name)
    commands = getattr(next(row for row in recipes.commands if row.covers(version)), spec.mode)
    owned = dict(FRAMEWORKS[name].source_variables(wanted))
    for variable, value in commands.variables.items():
        owned[variable] = DerivedVariable(value, f"{KEY}.mode")
    if spec.jobs:
        owned["MAX_JOBS"] = DerivedVariable(str(spec.jobs), f"{KEY}.jobs")
    variables = all_variables(typed, owned, name, version)
    origin = choose_origin(project, spec, recipes.repo, version)
    if isinstance(origin, Folder):
        refuse_empty_submodules(origin, recipes.unneeded, variables)
    skips = {
        id: f"{name} is built with {setting}"
        for setting, ids in recipes.skips.items()
        if holds(setting, variables)
        for id in ids
    }
    plan = SourcePlan(
        spec=spec,
        origin=origin,
        build_type=wanted.build_type,
        variables=variables,
        read_back=switches_among({**owned, **typed}),
        commands=commands,
        sample=commands.sample or recipes.sample,
        keeps_git=recipes.keeps_git,
        skips=skips,
    )
    notes = (
        *switch_notes(project, typed, name),
        *_source_notes(project, plan, framework),
        *_arch_notes(project, framework),
    )
    requests = _packages(project, spec, framework, variables, cuda) + Requests(notes=notes)
    companions = tuple(_companions(project, framework, extensions))
    return SourceChoice(plan, requests, companions, _decisions(plan))


def _refuse_what_cannot_be_built(
    project: Project, spec: SourceBuild, framework: FrameworkPlan, cuda: CudaPlan | None
) -> None:
    if cuda and not cuda.has_nvcc:
        cause = f"{framework} cannot be built without nvcc, and conda-forge has none for CUDA {cuda.version}"
        remedy = "Choose CUDA 12 or later, or write `from: nvidia-image` under `cuda`."
        raise InputError(cause, remedy, place=project.place("cuda"))
    if spec.mode == "libtorch" and framework.companions:
        cause = f"{framework.companions[0]} needs the Python package, which libtorch mode does not build"
        raise InputError(
            cause, "Remove the companion, or choose another mode.", place=project.place(KEY, "mode")
        )


def _packages(
    project: Project,
    spec: SourceBuild,
    framework: FrameworkPlan,
    variables: Mapping[str, str],
    cuda: CudaPlan | None,
) -> Requests:
    recipes, place = recipes_of(framework.name), project.place(KEY)
    pip = [text for row in fitting(recipes.requires, framework.version, variables) for text in row.packages]
    conda = [
        _conda_request(name, row.builds.get(name), place)
        for row in fitting(recipes.conda, framework.version, variables)
        for name in row.packages
    ]
    in_base = ("cuda-", "libcu", "libnv") if cuda and cuda.in_base else ()  # NVIDIA's image has these
    for_build = (
        *(pip_request(text, place) for text in ("pip", "setuptools", "wheel", "numpy", *pip)),
        *(pip_request(text, project.place(KEY, "requires", i)) for i, text in enumerate(spec.requires)),
    )
    return Requests(
        conda=tuple(request for request in conda if not request.name.startswith(in_base)),
        pip=for_build,
        for_source_build=tuple(request.name for request in for_build),
    )


def _conda_request(name: str, build: str | None, place: Place) -> Request:
    if build is None:
        return Request(name, name, place)
    return Request(name, f"{name} * {build}", place, fallback=name, formerly=name)


def _companions(
    project: Project, framework: FrameworkPlan, extensions: Sequence[ExtensionPlan]
) -> Iterator[ExtensionPlan]:
    """Each is an extension, at the tag that goes with the release, unless the spec has its own."""
    place = project.place(framework.name, "with")
    for name in framework.companions:
        if any(extension.name == name for extension in extensions):
            continue
        if (version := framework.release.companions.get(name)) is None:
            remedy = "List the companion's repository and `ref` under `extensions`."
            raise InputError(
                f"envforge knows no version of {name} that matches {framework}", remedy, place=place
            )
        url = recipes_of(framework.name).companions[name]
        spec = Extension.model_validate({"source": url, "import": name, "env": {"BUILD_VERSION": version}})
        yield ExtensionPlan(ExtensionSource("git", url, name, f"v{version}"), spec, place)


def _source_notes(project: Project, plan: SourcePlan, framework: FrameworkPlan) -> Iterator[str]:
    folder, version_file = plan.folder, recipes_of(framework.name).version_file
    if folder is None:
        if plan.spec.mode == "develop":
            yield (
                f"{project.place(KEY, 'mode')}: your changes to the source tree are lost when the container "
                "is removed; to keep them, clone the source yourself and name that folder in `repo`"
            )
        return
    if folder.ref and not folder.is_checkout:
        yield f"{project.place(KEY, 'ref')}: {folder.typed} is not a checkout, so `ref` does nothing"
    if plan.keeps_git and not folder.is_checkout:
        yield f"{folder.place}: the build of {framework.name} runs git, and {folder.typed} is not a checkout"
    if version_file and (file := folder.path / version_file).is_file():
        found = minor(file.read_text(encoding="utf-8-sig", errors="replace").strip())
        if found != minor(framework.version):
            yield (
                f"{folder.place}: the source's {version_file} says {found}, "
                f"so the `source` check will fail for {framework}; write `{framework.name}: {found}`"
            )


def _arch_notes(project: Project, framework: FrameworkPlan) -> Iterator[str]:
    if not project.spec.cuda or recipes_of(framework.name).has_arch_suffixes:
        return
    for index, arch in enumerate(project.spec.cuda.archs):
        plain = "{}.{}".format(*capability(arch))
        if arch != plain:
            yield (
                f"{project.place('cuda', 'archs', index)}: {framework.name} itself is compiled for {plain}, "
                f"because its build does not accept a suffix; only extensions get {arch}"
            )


def _decisions(plan: SourcePlan) -> tuple[Decision, ...]:
    origin, spec = plan.origin, plan.spec
    where = origin.typed if isinstance(origin, Folder) else f"{origin.url} at {origin.ref}"
    symbols = f", with symbols only for {join_words(plan.symbols)}" if plan.symbols else ""
    switches = " ".join(f"{name}={int(is_on)}" for name, is_on in plan.read_back.items())
    return (
        Decision("source", where, "from the spec" if spec.repo else "upstream"),
        Decision("source build", f"{spec.mode}, {plan.build_type}{symbols}", "; ".join(plan.commands.run)),
        Decision("switches", switches, "each switch is checked after the build, where that is possible"),
    )
