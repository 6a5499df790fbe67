"""The apt packages that locked wheels need, and cannot declare."""

from envforge.lock.model import Pins
from envforge.plan.compat_data import toolchain
from envforge.plan.model import Plan


def system_libraries(plan: Plan, pins: Pins) -> set[str]:
    """From the lock, since most often a dependency brings the wheel. The spec's own version of one wins."""
    needed = {name for wheel in pins.pip.packages for name in toolchain().apt_for_wheels.get(wheel.name, ())}
    return needed - {package.partition("=")[0] for package in plan.project.spec.packages.apt}
