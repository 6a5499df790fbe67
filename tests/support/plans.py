"""Plans of specs, with no lock."""

from envforge.lock.update import plan_with_lock
from envforge.spec.project import load_project
from support.cli import write


def plan_of(spec):
    return plan_with_lock(load_project(write("envforge.yaml", spec)))


def texts(requests):
    return [request.text for request in requests]
