"""Each source of a framework, as far as an image. The wheels are made up, and the indexes on the loopback."""

from urllib.parse import quote

import pytest
from support.cli import envforge, write
from support.packages import make_wheel, publish, serving

pytestmark = pytest.mark.slow


@pytest.fixture
def installed(plain, workspace, tmp_path):
    def build(spec, module):
        with serving(tmp_path / "www") as server:
            plain.variant(workspace, spec.replace("INDEX", server.url))
            indexes = {f"ENVFORGE_{name}_INDEX": server.url for name in ("TORCH", "PADDLE")}
            env = {**indexes, "ENVFORGE_NETWORK": "host", "ENVFORGE_WHEEL_FOLDERS": ""}
            envforge("build", "--no-verify", env=env).ok()
        return envforge("run", "--", "python", "-c", f"import {module} as m; print(m.__version__)").ok().out

    return build


@pytest.mark.parametrize(
    ("source", "path", "version"),
    [
        ("nightly", "nightly/cpu", "2.99.0.dev20261210+cpu"),
        ("INDEX/team", "team", "2.99.0+ours"),
        ("INDEX/team/torch/torch-2.99.0-py3-none-any.whl", "team", "2.99.0"),
    ],
)
def test_torch_comes_from_where_the_spec_says(installed, tmp_path, source, path, version):
    publish(tmp_path / "www", "torch", version, path=path)
    assert installed(f"torch: {{from: '{source}'}}", "torch") == f"{version}\n"


def test_torch_comes_from_a_wheel_in_the_workspace(installed, workspace):
    wheel = make_wheel(workspace / "my wheels", "torch", "2.99.0a0+git1234567")
    assert installed(f"torch: {{from: 'my wheels/{wheel.name}'}}", "torch") == "2.99.0a0+git1234567\n"


def test_an_old_paddle_comes_from_its_page_of_links(installed, tmp_path):
    page = tmp_path / "www/whl/linux/mkl/avx"
    wheel = make_wheel(page, "paddlepaddle-gpu", "2.6.1.post117")
    write(page / "stable.html", f'<html><body><a href="{quote(wheel.name)}">{wheel.name}</a></body></html>')
    # Saying that it brings its own libraries spares gigabytes of them.
    row = "compatibility: {paddle: {2.6.1: {wheels: {11.7: {lacks: []}}}}}"
    spec = f"paddle: 2.6.1\ncuda: {{version: 11.7, from: conda-forge}}\n{row}"
    assert installed(spec, "paddlepaddle_gpu") == "2.6.1.post117\n"
