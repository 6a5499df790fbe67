"""The checks of what is installed: the tools, the packages, the framework and its libraries."""

from envforge.common import layout
from envforge.frameworks import FRAMEWORKS
from envforge.frameworks.model import CMAKE_BUILD_TYPES
from envforge.lock.solve_requests import compiled_versions
from envforge.lock.update import cudnn_version
from envforge.plan.cuda import SANITIZER
from envforge.plan.releases import companion_names
from envforge.plan.source.recipes import fitting, recipes_of
from envforge.verify.checks.definition import CheckList, Expected, Target

CHECKS = CheckList()


@CHECKS.add("tools", probe="tools", seconds=180)
def _tools(target: Target) -> Expected:
    cuda, writable = target.plan.cuda, [layout.HOME, layout.CACHE]
    if not target.is_read_only:
        writable += [layout.WORKSPACE, layout.ENV_PREFIX, layout.site_packages(target.plan.python_minor)]
    return {
        "has_sanitizer": any(package.name == SANITIZER for package in target.lock.pins.tools.packages),
        "python": layout.PYTHON,
        "writable": writable,
        "cuda_tools": ["nvcc", "cuda-gdb"] if cuda and cuda.has_nvcc else [],
    }


@CHECKS.add("versions", probe="versions", seconds=300)
def _versions(target: Target) -> Expected:
    plan, pins = target.plan, target.lock.pins
    expected: Expected = {
        "python": plan.python,
        "prefix": layout.ENV_PREFIX,
        "homes": [layout.ENV_PREFIX],
        "modules": [],
        "pip": {package.name: package.version for package in pins.pip.packages if package.version},
        "conda": {package.file.split("/")[1]: package.sha256 for package in pins.conda.packages},
        "provided": sorted(pins.conda.provided),
        "in_base": plan.requests.in_base,
        "overruled": sorted(plan.requests.overruled),
        "compiled": sorted(compiled_versions(plan, pins.extensions)),
        "compiled_against": [],
    }
    if plan.source_build:
        expected["homes"].append(layout.SOURCE_TREE)
    if framework := plan.python_framework:
        expected["modules"] = [framework.name, *framework.companions]
        expected["framework_version"] = framework.version
        expected["compiled_against"] = [*FRAMEWORKS[framework.name].aliases, *companion_names(framework)]
    return expected


@CHECKS.add("source", probe="source_build", seconds=300, applies=lambda plan: plan.source_build)
def _source(target: Target) -> Expected:
    plan, pins = target.plan, target.lock.pins
    framework, source = plan.framework, plan.source_build
    assert framework and source
    imports = []
    if target.framework:
        rows = fitting(recipes_of(framework.name).imports, framework.version, source.variables)
        imports = [name for row in rows for name in row.packages]
    return {
        "records": layout.SOURCE_BUILD,
        "module": target.framework,
        "imports": imports,
        "version": framework.version,
        "commit": pins.source and pins.source.commit,
        "build_type": CMAKE_BUILD_TYPES[source.build_type],
        "cuda": plan.cuda and plan.cuda.version,
        "has_cudnn": bool(plan.cuda and plan.cuda.cudnn),
        "switches": source.read_back,
    }


@CHECKS.add("framework", probe="{framework}_works", seconds=300, applies=lambda plan: plan.python_framework)
def _framework(_: Target) -> Expected:
    return {}


@CHECKS.add("libraries", probe="libraries", seconds=300)
def _libraries(target: Target) -> Expected:
    cuda, toolkit = target.plan.cuda, [layout.ENV_PREFIX]
    if cuda and cuda.in_base:
        toolkit.append(layout.BASE_CUDA)
    return {
        "framework": target.framework,
        "cuda": cuda and cuda.version,
        "cudnn": cudnn_version(target.plan, target.lock),
        "folders": {"cuDNN": [layout.ENV_PREFIX], "cuBLAS": toolkit, "CUDA runtime": toolkit},
    }
