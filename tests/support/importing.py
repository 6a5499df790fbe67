"""Importing, with what must hold of every import."""

from dataclasses import dataclass, field
from pathlib import Path

import yaml

from envforge import api
from envforge.common.files import read_text
from envforge.lock.update import plan_with_lock
from envforge.plan.model import Plan
from envforge.spec.project import load_project
from support.cli import write


@dataclass
class Imported:
    spec: dict
    """As another program's YAML reader sees it."""
    took: tuple
    guessed: tuple
    left_out: tuple
    plan: Plan = field(repr=False)

    @property
    def versions(self):
        plan = self.plan
        return plan.python, plan.framework and str(plan.framework), plan.cuda and plan.cuda.version


def imported(files):
    """The spec must plan, and a second import must leave it as it is."""
    paths, spec = [write(name, text) for name, text in files.items()], Path("envforge.yaml")
    report = api.import_files(paths)
    written = spec.read_bytes()
    assert not api.import_files(paths).changed
    assert spec.read_bytes() == written
    plan = plan_with_lock(load_project(spec))
    return Imported(yaml.safe_load(read_text(spec)), report.took, report.guessed, report.left_out, plan)


def mentions(lines, phrase):
    assert any(phrase in line for line in lines), "\n".join(lines)
    return True
