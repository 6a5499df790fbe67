"""What the editor needs to read the code: the interpreter, languages, the spec's schema, include paths."""

import posixpath
from collections.abc import Sequence

from envforge.common import layout
from envforge.frameworks import FRAMEWORKS
from envforge.plan.model import Plan
from envforge.render.vscode.shared_file import ASSOCIATIONS, CPP_PROPERTIES, SCHEMAS, SETTINGS, Members
from envforge.spec.model import SCHEMA_FILE
from envforge.spec.project import DEVCONTAINER

PYTHON_SETTINGS = {
    "python.defaultInterpreterPath": layout.PYTHON,
    "python.terminal.activateEnvironment": False,
    # Without a C++ extension, the editor would take no breakpoint in a C++ file.
    "debug.allowBreakpointsEverywhere": True,
}


def settings_members(plans: Sequence[Plan]) -> Members:
    properties = {
        "name": "envforge",
        "compilerPath": f"{layout.LINKS}/c++",
        "cppStandard": "c++20",
        "includePath": list(dict.fromkeys(path for plan in plans for path in include_paths(plan))),
    }
    return {
        SETTINGS: PYTHON_SETTINGS,
        # The standard headers, such as `thread`, have no extension to tell by.
        ASSOCIATIONS: {"**/include/c++/**": "cpp", "*.cu": "cuda-cpp", "*.cuh": "cuda-cpp"},
        SCHEMAS: {f"./{DEVCONTAINER}/{SCHEMA_FILE.name}": plans[0].project.path.name},
        CPP_PROPERTIES: {"envforge": properties},
    }


def include_paths(plan: Plan) -> list[str]:
    is_condas = plan.framework and plan.framework.source == "conda-forge"
    paths = ["${workspaceFolder}/**", *_framework_headers(plan), f"{layout.LINKS}/python-include"]
    if is_condas or plan.project.spec.packages.conda:
        paths.append(f"{layout.ENV_PREFIX}/include")
    if plan.cuda and plan.cuda.has_nvcc:
        paths.append(f"{layout.CUDA_HOME}/include")
    return paths


def _framework_headers(plan: Plan) -> list[str]:
    if plan.framework is None:
        return []
    framework = FRAMEWORKS[plan.framework.name]
    if plan.python_framework:
        return [f"{layout.LINKS}/site-packages/{folder}" for folder in framework.include_folders]
    install = framework.cpp_install
    return [posixpath.normpath(f"{install.folder}/{folder}") for folder in install.include_folders]
