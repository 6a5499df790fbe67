"""What the editor needs to read the code: the interpreter, the languages of files, and include paths."""

from envforge.common import layout
from envforge.plan.frameworks import FRAMEWORKS
from envforge.plan.model import Plan
from envforge.render.vscode.shared_file import ASSOCIATIONS, CPP_PROPERTIES, SETTINGS, Members

PYTHON_SETTINGS = {
    "python.defaultInterpreterPath": layout.PYTHON,
    "python.terminal.activateEnvironment": False,
}


def settings_members(plan: Plan) -> Members:
    in_package = FRAMEWORKS[plan.framework.name].include_folders if plan.framework else ()
    is_condas = plan.framework and plan.framework.source == "conda-forge"
    properties = {
        "name": "envforge",
        "compilerPath": f"{layout.LINKS}/c++",
        "cppStandard": "c++20",
        "includePath": [
            "${workspaceFolder}/**",
            *(f"{layout.LINKS}/site-packages/{folder}" for folder in in_package),
            f"{layout.LINKS}/python-include",
            *([f"{layout.ENV_PREFIX}/include"] if is_condas or plan.project.spec.packages.conda else []),
            *([f"{layout.CUDA_HOME}/include"] if plan.cuda and plan.cuda.has_nvcc else []),
        ],
    }
    return {
        SETTINGS: PYTHON_SETTINGS,
        # The standard headers, such as `thread`, have no extension to tell by.
        ASSOCIATIONS: {"**/include/c++/**": "cpp", "*.cu": "cuda-cpp", "*.cuh": "cuda-cpp"},
        CPP_PROPERTIES: {"envforge": properties},
    }
