"""These tests have no engine and no network."""

import socket

import pytest
from support.cli import write

from envforge.lock import update
from envforge.lock.model import CondaPackage, CondaPins, PipPackage, PipPins


@pytest.fixture(autouse=True)
def cut_off(monkeypatch, tmp_path):
    def refuse(*_):
        raise ConnectionRefusedError("these tests are offline")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no-engine.sock")
    monkeypatch.setenv("ENVFORGE_CONFIG", str(tmp_path / "config.yaml"))


@pytest.fixture
def rendered(cli, monkeypatch):
    """Renders a spec from made-up pins; tests/indexes has the real solvers."""

    def conda(question, *_):
        python = CondaPackage(
            name="python",
            version="3.11.9",
            channel="conda-forge",
            file="linux-64/python-3.11.9-0.conda",
            sha256="0" * 64,
        )
        return CondaPins(inputs=question.inputs, packages=[python])

    def pip(question, *_):
        names = sorted({request.name for request in question.requests})
        packages = [
            PipPackage(name=name, version="1", file=f"{name}-1.tar.gz", sha256="1" * 64) for name in names
        ]
        return PipPins(inputs=question.inputs, packages=packages)

    monkeypatch.setattr("envforge.lock.conda.solve_conda", conda)
    monkeypatch.setattr(update, "solve_pip", pip)

    def render(spec="python: 3.11\n", *flags):
        write("envforge.yaml", spec)
        return cli("render", *flags)

    return render
