"""The planner's list of the image's variables agrees with the Dockerfile."""

import re
import shutil
from pathlib import Path

import pytest

from envforge.frameworks import FRAMEWORKS
from envforge.lock.update import plan_with_lock
from envforge.plan.image_variables import image_variables
from envforge.spec.project import load_project

SPECS = Path(__file__).with_name("released") / "1"


def variables_set_by(dockerfile):
    instructions = re.findall(r"(?m)^ENV ((?:.*\\\n)*.*)", dockerfile)
    return {name for text in instructions for name in re.findall(r"(?m)^ *(\w+)=", text)}


@pytest.mark.parametrize("name", ["torch", "torch-cuda", "paddle", "source"])
def test_the_dockerfile_sets_exactly_the_listed_variables(cli, workspace, name):
    shutil.copy(SPECS / f"{name}.yaml", "envforge.yaml")
    shutil.copy(SPECS / f"{name}.lock", "envforge.lock")
    cli("render", "--locked").ok()
    plan = plan_with_lock(load_project(Path("envforge.yaml")))
    spec, framework = plan.project.spec, FRAMEWORKS[plan.framework.name]
    has_nvcc = bool(plan.cuda and plan.cuda.has_nvcc)
    expected = image_variables(
        has_cuda=bool(plan.cuda), has_nvcc=has_nvcc, has_fast_compile=spec.fast_compile
    )
    expected |= {*spec.env, *framework.variables("", "")}
    if has_nvcc:
        expected.add(framework.arch_variable)
    assert variables_set_by((workspace / ".devcontainer/Dockerfile").read_text()) == expected
