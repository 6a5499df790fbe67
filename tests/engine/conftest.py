"""These tests use the real engine. Where there is none they fail; `make test` sets one up."""

import contextlib
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import docker as docker_sdk
import pytest
from support.cli import REPOSITORY, Result, docker, envforge, execute, write
from support.images import SHARED_SPECS
from support.people import podman_account

from envforge.host.machine import ready_engine
from envforge.verify.sandbox import CHECK_LABEL

_IMAGES = ("images", "--format={{.Repository}}:{{.Tag}}", "envforge/test-*")
_ROOM_FOR_A_CUDA_BUILD = 45 * 10**9


@dataclass
class Built:
    folder: Path
    result: Result

    @property
    def image(self):
        return self.result.environment["image"]

    def run(self, *command, **options):
        return envforge("run", self.folder, "--", *command, **options)

    def variant(self, folder, extra):
        """The same spec with more keys, and the same lock, so that most layers are shared."""
        spec = re.split("tests:|launch:", (self.folder / "envforge.yaml").read_text())[0]
        write(folder / "envforge.yaml", spec + extra)
        shutil.copy(self.folder / "envforge.lock", folder)
        return folder


def _listed(*command):
    return set(docker(*command).split())


@pytest.fixture(scope="session", autouse=True)
def engine(own_state):
    """Takes away the images and volumes that the tests made."""
    ready_engine()
    volumes = ("volume", "ls", "--quiet", "--filter=name=^test-.*_envforge-(cache|home)$")
    before = _listed(*volumes)
    yield
    execute("docker", "volume", "rm", *(_listed(*volumes) - before))
    execute("docker", "rmi", *_listed(*_IMAGES))


@pytest.fixture(autouse=True)
def no_container_is_left_behind(tmp_path_factory):
    yield
    workspaces = docker("ps", "--all", f'--format={{{{.Label "{CHECK_LABEL}"}}}}').splitlines()
    assert [path for path in workspaces if Path(path).is_relative_to(tmp_path_factory.getbasetemp())] == []


def _built(folder):
    return Built(folder, envforge("build", folder, "--json"))


@contextlib.contextmanager
def _reclaiming():
    client = docker_sdk.from_env(timeout=300)

    def layers():
        return {record["ID"] for record in client.df()["BuildCache"] or () if record["Type"] == "regular"}

    images_before, layers_before = _listed(*_IMAGES), layers()
    yield
    execute("docker", "rmi", *(_listed(*_IMAGES) - images_before))
    if made := layers() - layers_before:
        client.api.prune_builds(filters={"id": "|".join(made)}, all=True)
    # The download cache gains about 8 GB with each CUDA version.
    if shutil.disk_usage(client.info()["DockerRootDir"]).free < _ROOM_FOR_A_CUDA_BUILD:
        for record in client.df()["BuildCache"] or ():
            if record["Description"].startswith("cached mount /var/cache/envforge "):
                client.api.prune_builds(filters={"id": record["ID"]}, all=True)


@pytest.fixture
def reclaimed():
    """Frees the images and layers of a large build that no other test shares."""
    with _reclaiming():
        yield


@pytest.fixture(scope="session", autouse=True)
def slice_reclaimed(request, engine):
    """A slice leaves the disk to the next one."""
    with _reclaiming() if request.config.getoption("slice") else contextlib.nullcontext():
        yield


def _shared(name, tmp_path_factory):
    folder = tmp_path_factory.mktemp(name)
    write(folder / "envforge.yaml", f"name: test-{name.replace('_', '-')}\n{SHARED_SPECS[name]}")
    return _built(folder)


@pytest.fixture(scope="session")
def plain(tmp_path_factory, engine):
    """An image with no framework, which builds and verifies in seconds."""
    built = _shared("plain", tmp_path_factory)
    built.result.ok()
    return built


def _example(name, tmp_path_factory):
    rendered = shutil.ignore_patterns(".*", "*.lock")
    folder = shutil.copytree(
        REPOSITORY / "examples" / name, tmp_path_factory.mktemp(name) / name, ignore=rendered
    )
    spec = folder / "envforge.yaml"
    write(spec, spec.read_text().replace("name: ", "name: test-", 1))
    return _built(folder)


@pytest.fixture(scope="session")
def torch(tmp_path_factory, engine):
    return _example("torch", tmp_path_factory)


@pytest.fixture(scope="session")
def paddle(tmp_path_factory, engine):
    return _example("paddle", tmp_path_factory)


@pytest.fixture(scope="session")
def torch_cuda(tmp_path_factory, engine):
    return _example("torch-cuda", tmp_path_factory)


@pytest.fixture(scope="session")
def plain_cuda(tmp_path_factory, engine):
    return _shared("plain_cuda", tmp_path_factory)


@pytest.fixture(scope="session")
def paddle_cuda(tmp_path_factory, engine):
    return _shared("paddle_cuda", tmp_path_factory)


@pytest.fixture(scope="session")
def podman_user(engine):
    """An account with no root and no Docker. Its project is not built."""
    with podman_account() as person:
        yield person


@pytest.fixture(scope="session")
def conda(plain, tmp_path_factory):
    """Makes plain conda environments in its folder, which a container has to mount at /workspace."""
    uncached = "container: {env: [CONDA_PKGS_DIRS=/tmp/conda, UV_NO_CACHE=1]}"  # the packages are huge
    folder = plain.variant(tmp_path_factory.mktemp("conda"), uncached)
    built = Built(folder, envforge("build", folder, "--json", "--no-verify").ok())
    yield built
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def old_cudnn(conda):
    """A folder with cuDNN 8.2.1 in its lib and include."""
    conda.run("conda", "create", "-qy", "--prefix=./cudnn-8.2.1", "--no-deps", "cudnn=8.2.1").ok()
    return conda.folder / "cudnn-8.2.1"
