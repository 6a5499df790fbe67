"""Starts a script through the framework's distributed launcher."""

from envforge.formats.variables import Value
from envforge.frameworks import FRAMEWORKS
from envforge.frameworks.model import FrameworkPlan
from envforge.plan.launch.model import BUILD_DIR


def launcher_arguments(framework: FrameworkPlan, nproc: int) -> tuple[Value, ...]:
    return FRAMEWORKS[framework.name].launcher_arguments(framework.version, nproc, BUILD_DIR)
