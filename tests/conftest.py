import compileall
import os

import pytest
from hypothesis import HealthCheck, settings
from slices import SLICES, slice_of
from support.cli import REPOSITORY, Result

from envforge.cli import execute

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--slice", choices=SLICES, help="run only the slow tests of this slice")


def pytest_sessionstart():
    """As pip does on install. Under PYTHONDONTWRITEBYTECODE, each command would compile it all again."""
    compileall.compile_dir(REPOSITORY / "envforge", quiet=1)


def _keep_slice(name, config, items):
    kept = [item for item in items if item.get_closest_marker("slow") and slice_of(item.nodeid) == name]
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = kept


def pytest_collection_modifyitems(config, items):
    if wanted := config.getoption("slice"):
        _keep_slice(wanted, config, items)


@pytest.fixture(scope="session", autouse=True)
def own_state(tmp_path_factory):
    """No test reuses a pass from another run, or asks a registry."""
    os.environ["ENVFORGE_STATE"] = str(tmp_path_factory.mktemp("state"))
    os.environ["ENVFORGE_REGISTRY"] = "none"
    os.environ.pop("GITHUB_STEP_SUMMARY", None)


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    folder = tmp_path / "my-ops"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def cli(workspace, capsys):
    """The command line, in this process for speed."""
    return lambda *arguments: Result(execute([*map(str, arguments)]), *capsys.readouterr())
