"""Choosing the C++ compiler, which is also nvcc's host compiler."""

import re

from packaging.version import Version

from envforge.errors import InputError
from envforge.frameworks.data import framework_facts
from envforge.frameworks.model import FrameworkPlan
from envforge.plan.compat_data import known_toolkits, toolchain
from envforge.plan.model import Compiler, CudaPlan, Decision
from envforge.spec.project import Project


def choose_compiler(
    project: Project, framework: FrameworkPlan | None, cuda: CudaPlan | None, base: str
) -> tuple[Compiler, Decision]:
    facts = toolchain()
    family, _, major = project.spec.compiler.partition("-")
    if family == "system":
        bases = next((v for pattern, v in facts.system_gcc.items() if re.search(pattern, base)), 0)
        _refuse_newer_than_nvcc_takes(project, cuda, "gcc", bases)
        compiler = Compiler("the base's g++", "gcc", "g++", apt=("g++",))
        return compiler, Decision("compiler", compiler.label, "from the spec; apt's packages are not locked")

    gcc, why = facts.default_gcc, "the default"
    if framework:
        rule = next(rule for rule in framework_facts(framework.name).gcc if rule.covers(framework.version))
        gcc, why = rule.default, f"suits {framework}"
        if cuda and cuda.has_nvcc and (newest := rule.newest_with_nvcc):
            gcc = min(gcc, newest)
            if family == "gcc" and major and int(major) > newest:
                cause = f"nvcc cannot compile the pybind11 of {framework} with a gcc newer than {newest}"
                raise InputError(
                    cause, f"Write `compiler: gcc` to get gcc {gcc}.", place=project.place("compiler")
                )
        if family == "gcc" and major and int(major) < rule.oldest:
            raise InputError(
                f"{framework} needs gcc {rule.oldest} or newer",
                f"Write `compiler: gcc` to get gcc {min(gcc, _newest_for_nvcc(project, cuda, 'gcc'))}.",
                place=project.place("compiler"),
            )
    default, why = (gcc, why) if family == "gcc" else (facts.default_clang, "the default clang")
    if cuda and default > (limit := _newest_for_nvcc(project, cuda, family)):
        default, why = limit, f"the newest version that nvcc {cuda.version} supports"
    version = int(major or default)
    _refuse_newer_than_nvcc_takes(project, cuda, family, version)
    subdir = project.platform.conda
    beside = tuple(text.format(subdir=subdir) for text in facts.beside_compiler)
    if family == "gcc":
        compiler = Compiler(f"gcc {version}", "gcc", "g++", (f"gcc {version}.*", f"gxx {version}.*", *beside))
    else:
        # Left alone, clang takes the newest libstdc++ headers, which may be too new for it or for nvcc.
        gcc = min(gcc, _newest_for_nvcc(project, cuda, "gcc"))
        headers = (f"libstdcxx-devel_{subdir} {gcc}.*", f"libgcc-devel_{subdir} {gcc}.*")
        conda = (f"clangxx {version}.*", *headers, *beside)
        compiler = Compiler(f"clang {version}", "clang", "clang++", conda)
    return compiler, Decision("compiler", compiler.label, "from the spec" if major else why)


def _newest_for_nvcc(project: Project, cuda: CudaPlan | None, family: str) -> int:
    if cuda is None or not cuda.has_nvcc:
        return 99  # more than the spec can ask for
    rows = known_toolkits(project.spec.compatibility)
    limits = [
        getattr(row, family) for version, row in rows.items() if Version(version) <= Version(cuda.version)
    ]
    return int(next(filter(None, reversed(limits)), 99))


def _refuse_newer_than_nvcc_takes(project: Project, cuda: CudaPlan | None, family: str, version: int) -> None:
    if cuda and version > (limit := _newest_for_nvcc(project, cuda, family)):
        raise InputError(
            f"nvcc {cuda.version} supports {family} {limit} at most, not {version}",
            f"Write `compiler: {family}` to get a version that nvcc supports.",
            place=project.place("compiler"),
        )
