"""Each row of the manual's table of verified combinations, built and verified in full."""

import re

import pytest
import yaml
from support.checks import statuses, statuses_with_cuda
from support.cli import REPOSITORY, envforge, write
from support.images import SHARED_SPECS

VERSION_KEYS = ("python", "torch", "paddle", "cuda", "cudnn", "compiler")


def documented_combinations():
    """Each cell in backticks is a line of the spec."""
    page = (REPOSITORY / "docs/reference/support.md").read_text()
    table = page.partition("### Verified combinations\n")[2].partition("\n#")[0]
    rows = [line for line in table.splitlines() if line.startswith("|")][2:]
    return ["\n".join(re.findall(r"`([^`]+)`", row)) for row in rows]


def versions_in(spec):
    return {key: value for key, value in yaml.load(spec, yaml.BaseLoader).items() if key in VERSION_KEYS}


def as_parameter(spec):
    """A row that is one of the suite's shared images is not built a second time."""
    shared = next((name for name, text in SHARED_SPECS.items() if versions_in(text) == versions_in(spec)), "")
    is_slow = not shared or "cuda" in versions_in(spec)
    return pytest.param(
        spec, shared, id=shared or spec.replace("\n", ", "), marks=[pytest.mark.slow] * is_slow
    )


def test_the_table_has_every_shared_image():
    documented = [versions_in(spec) for spec in documented_combinations()]
    assert [name for name, spec in SHARED_SPECS.items() if versions_in(spec) not in documented] == []


@pytest.mark.parametrize(("spec", "shared"), [as_parameter(spec) for spec in documented_combinations()])
def test_it_builds_and_verifies(request, workspace, spec, shared):
    if shared:
        result = request.getfixturevalue(shared).result.ok()
    else:
        request.getfixturevalue("reclaimed")
        write("envforge.yaml", f"name: test-combination\n{spec}")
        result = envforge("build", "--json").ok()
    keys = versions_in(spec)
    framework = next((name for name in ("torch", "paddle") if name in keys), None)
    expected = statuses_with_cuda(framework) if "cuda" in keys else statuses(framework)
    if "cuda" in keys and result.environment["cuda"].startswith("11."):  # conda-forge has no nvcc for it
        expected |= {"cuda-extension": "skipped", "debug:cuda-gdb": "skipped"}
    built_in = {
        id: status for id, status in result.statuses.items() if not id.startswith(("test:", "launch:"))
    }
    assert built_in == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("compiler", "named"),
    [
        ("clang", "clang++ 19."),
        ("gcc-12", "g++ 12."),
        ("system", "g++ 12.2"),
    ],
)
def test_each_form_of_compiler_builds_an_extension_that_can_be_debugged(plain, workspace, compiler, named):
    result = envforge("build", plain.variant(workspace, f"compiler: {compiler}\n"), "--json").ok()
    assert named in result.checks["tools"]["detail"]
    assert set(result.statuses.values()) == {"passed"}
