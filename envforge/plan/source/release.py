"""The release that a source build is of, and the CUDA and cuDNN that its source takes."""

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envforge.common.text import join_words
from envforge.common.versions import major, starts_with
from envforge.errors import InputError
from envforge.frameworks.model import FrameworkPlan
from envforge.plan.compat_data import cuda_facts, known_toolkits
from envforge.plan.compute_platform import (
    best_compute_platform,
    cuda_versions,
    suits,
    wanted_compute_platform,
)
from envforge.plan.model import Cudnn, Decision, Request, Requests
from envforge.plan.source.model import truth
from envforge.plan.source.recipes import recipes_of
from envforge.plan.source.switches import typed_variables
from envforge.spec.compatibility import CPU, Release
from envforge.spec.cuda import AUTO, NONE
from envforge.spec.project import Project
from envforge.spec.source_build import KEY, SourceBuild


def refuse_unbuildable(project: Project) -> None:
    if project.spec.build_from_source is None:
        return
    if project.spec.framework is None:
        remedy = "Add `torch:` or `paddle:`, with the release that matches the source."
        raise InputError("there is no framework to build", remedy, place=project.place(KEY))
    name, wanted = project.spec.framework
    if wanted.kind != "wheel":
        cause = f"{name} cannot both come from {wanted.source} and be built from source"
        raise InputError(cause, f"Remove `from` or `{KEY}`.", place=project.place(name, "from"))


def _limits(name: str, version: str, of: str) -> SpecifierSet:
    rows = (row for row in recipes_of(name).limits if row.covers(version))
    return SpecifierSet(",".join(filter(None, (getattr(row, of) for row in rows))))


def source_compute_platform(project: Project, name: str, version: str, release: Release) -> str:
    """A CUDA that has a wheel, if the spec allows one, since that is what upstream tests."""
    wanted, limits = wanted_compute_platform(project), _limits(name, version, "cuda")
    if wanted == CPU:
        return CPU
    known = cuda_versions(known_toolkits(project.spec.compatibility))
    usable = [toolkit for toolkit in ([wanted] if "." in wanted else known) if toolkit in limits]
    if compute_platform := best_compute_platform(name, release, release.wheels, wanted) or next(
        (toolkit for toolkit in reversed(usable) if suits(toolkit, wanted)), None
    ):
        return compute_platform
    raise InputError(
        f"the source of {name} {version} does not build with CUDA {wanted}",
        f"Choose {join_words((toolkit for toolkit in known if toolkit in limits), 'or')}, "
        "or another release.",
        place=project.place("cuda", "version"),
    )


def source_cudnn(
    project: Project, spec: SourceBuild, cuda: str, framework: FrameworkPlan
) -> tuple[Cudnn | None, Decision, Requests] | None:
    """None for a framework that has to have cuDNN, where the spec wants none."""
    wanted, place = project.spec.cudnn, project.place("cudnn" if project.spec.cudnn != AUTO else "cuda")
    switch = typed_variables(project, spec, framework.name).get("USE_CUDNN")
    if wanted == NONE or (wanted == AUTO and switch and truth(switch.value) is False):
        can_do_without = "USE_CUDNN" in recipes_of(framework.name).decided_by
        return (None, Decision("cudnn", "none", "from the spec"), Requests()) if can_do_without else None
    limits = _limits(framework.name, framework.version, "cudnn")
    known = [version for version in cuda_facts().cudnn.get(major(cuda), ()) if version in limits]
    texts, why = sorted(map(str, limits)), f"the newest known version that the source of {framework} supports"
    if wanted != AUTO:
        known = [version for version in known if starts_with(version, wanted)]
        if not known and not any(Version(version) in limits for version in (wanted, f"{wanted}.99")):
            cause = f"the source of {framework} does not build with cuDNN {wanted}"
            raise InputError(
                cause, f"Remove `cudnn`, or choose a version that is {join_words(texts)}.", place=place
            )
        texts, why = [*texts, f"{wanted}.*"], "from the spec"
    version = None if wanted == AUTO else wanted
    if known:
        version = known[-1]
    request = Request("cudnn", f"cudnn {','.join(texts)}".strip(), place)
    decision = Decision("cudnn", f"{version or 'as locked'} (conda-forge)", why)
    return Cudnn(version), decision, Requests(conda=(request,))
