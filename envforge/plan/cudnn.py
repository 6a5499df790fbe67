"""Choosing the one cuDNN: the wheel's where it brings one, and else conda-forge's."""

from packaging.version import Version

from envforge.common.text import join_words
from envforge.common.versions import major, minor, starts_with
from envforge.errors import InputError
from envforge.frameworks.model import FrameworkPlan
from envforge.plan.compat_data import cuda_facts, known_releases
from envforge.plan.model import Cudnn, Decision, Request, Requests
from envforge.plan.source.release import source_cudnn
from envforge.spec.cuda import AUTO, NONE
from envforge.spec.project import Project

CONDA_NAMES = ("cudnn", "libcudnn")


def refuse_cudnn_without_cuda(project: Project) -> None:
    if not project.spec.cuda and project.spec.cudnn not in (AUTO, NONE):
        remedy = "Add `cuda: auto` or a CUDA version; or remove `cudnn` for a CPU image."
        raise InputError("cuDNN needs CUDA, but the spec has no CUDA", remedy, place=project.place("cudnn"))


def choose_cudnn(
    project: Project, cuda: str, framework: FrameworkPlan | None
) -> tuple[Cudnn | None, Decision, Requests]:
    wanted = project.spec.cudnn
    if framework is None and wanted in (AUTO, NONE):
        return None, Decision("cudnn", "none", "the spec has no framework that needs cuDNN"), Requests()
    if (
        framework
        and (spec := project.spec.build_from_source)
        and (choice := source_cudnn(project, spec, cuda, framework))
    ):
        return choice
    if wanted == NONE:
        remedy = "Remove `cudnn`, or remove `cuda` too for a CPU image."
        raise InputError(f"{framework} needs cuDNN for CUDA", remedy, place=project.place("cudnn"))
    if framework and "cudnn" not in framework.build.missing:
        return _from_wheel(project, framework)
    return _from_conda_forge(project, cuda, framework)


def _from_wheel(project: Project, framework: FrameworkPlan) -> tuple[Cudnn, Decision, Requests]:
    brought, wanted = framework.build.cudnn, project.spec.cudnn
    if brought and wanted != AUTO and not starts_with(brought, wanted):
        raise InputError(
            f"{framework} for CUDA {framework.cuda} installs cuDNN {brought}, and cannot use another version",
            *_builds_with(project, framework, wanted),
            f"Remove `cudnn`, or write `cudnn: {minor(brought)}`.",
            place=project.place("cudnn"),
        )
    # No version is below 0, so conda cannot bring a second one as someone's dependency.
    requests = Requests(conda_constraints=tuple(Request(name, f"{name} <0") for name in CONDA_NAMES))
    decision = Decision(
        "cudnn", brought or "the version that the wheel pins", f"the wheel of {framework} installs cuDNN"
    )
    return Cudnn(brought), decision, requests


def _builds_with(project: Project, framework: FrameworkPlan, cudnn: str) -> list[str]:
    releases = known_releases(framework.name, project.spec.compatibility)
    position = sum(Version(version) < Version(framework.version) for version in releases)
    builds = [
        (abs(index - position), cuda != framework.cuda, f"{framework.name} {version} with CUDA {cuda}")
        for index, (version, release) in enumerate(releases.items())
        for cuda, build in release.wheels.items()
        if build.cudnn and starts_with(build.cudnn, cudnn)
    ]
    return [f"The nearest build with cuDNN {cudnn} is {min(builds)[2]}."] if builds else []


def _from_conda_forge(
    project: Project, cuda: str, framework: FrameworkPlan | None
) -> tuple[Cudnn, Decision, Requests]:
    wanted, place = project.spec.cudnn, project.place("cudnn" if project.spec.cudnn != AUTO else "cuda")
    built = framework.build.cudnn if framework else None
    known = cuda_facts().cudnn.get(major(cuda), ())
    limits, why = [], f"{framework} does not say which cuDNN version it was built for"
    if built:
        # cuDNN keeps its interface within a major version, and only adds to it.
        limits, why = [f">={built}", f"<{int(major(built)) + 1}"], f"{framework} was built for {built}"
        known = tuple(version for version in known if major(version) == major(built))
    if wanted != AUTO:
        if built and (
            major(wanted) != major(built) or ("." in wanted and Version(wanted) < Version(minor(built)))
        ):
            raise InputError(
                f"{framework} for CUDA {cuda} was built for cuDNN {built}, and does not work with {wanted}",
                f"Remove `cudnn`, or write {minor(built)} or a later {major(built)}.x.",
                place=place,
            )
        if known and int(major(wanted)) < min(int(major(version)) for version in known):
            remedy = f"Write {join_words(map(major, known), 'or')}."
            raise InputError(f"there is no cuDNN {wanted} for CUDA {cuda}", remedy, place=place)
        limits, why = [*limits, f"{wanted}.*"], "from the spec"
        known = tuple(version for version in known if starts_with(version, wanted))
    is_left_to_conda = framework is not None and framework.source == "conda-forge"
    version = None if wanted == AUTO else wanted
    if known and not is_left_to_conda:
        version = known[-1]
    if is_left_to_conda and wanted == AUTO:
        why = f"conda-forge's {framework} depends on it"
    request = Request("cudnn", f"cudnn {','.join(limits)}".strip(), place)
    decision = Decision("cudnn", f"{version or 'as locked'} (conda-forge)", why)
    return Cudnn(version), decision, Requests(conda=(request,))
