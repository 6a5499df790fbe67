"""Builds on a machine that reaches everything through a proxy and mirrors, all with a password."""

import json
import re
import shlex
import tarfile
import uuid
from pathlib import Path
from types import SimpleNamespace

import pytest
from pypi_simple import PYPI_SIMPLE_ENDPOINT
from support import network
from support.cli import REPOSITORY, docker, envforge, execute, snapshot, write
from support.network import TRACES, leaks
from support.packages import publish, serving

from envforge.host.conda_channels import package_url
from envforge.host.settings import Settings, load_settings
from envforge.setup.system import mmdebstrap

# What a careless tool prints: the password alone, and as a header.
CARELESS = (
    'python -c "import base64, os, urllib.parse as u; url = u.urlsplit(os.environ[\\"PIP_INDEX_URL\\"]); '
    'p = u.unquote(url.password); print(\\"told\\", p, url.password, repr(p), '
    'base64.b64encode((url.username + chr(58) + p).encode()))"'
)


@pytest.fixture
def site(tmp_path):
    settings, www = load_settings(), tmp_path / "www"
    sources = docker(
        "run", "--rm", "--pull=never", "--network=none", settings.stand_in, "cat", "/etc/apt/sources.list"
    )
    upstreams = {
        **{url.rpartition("/")[2]: url for url in re.findall(r"http\S+", sources)},
        "simple": settings.pip_index or PYPI_SIMPLE_ENDPOINT.rstrip("/"),
        "conda-forge": package_url("conda-forge", "", settings).rstrip("/"),
    }
    certificate, bundle = network.private_ca(tmp_path / "ca", settings.ca_bundle)
    with network.mirror(www, certificate, upstreams) as mirror, network.proxy() as proxy:
        config = {
            **dict.fromkeys(("conda_mirror", "apt_mirror", "torch_index"), mirror.url),
            **dict.fromkeys(("http_proxy", "https_proxy"), proxy.url),
            **{"pip_index": f"{mirror.url}/simple", "ca_bundle": str(bundle), "wheel_folders": ""},
            "git_mirrors": f"https://git.test/={mirror.url}/git/",
        }
        env = {f"ENVFORGE_{key.upper()}": value for key, value in config.items()}
        # uv's cache would answer for a mirror that had this port before.
        env |= {"ENVFORGE_STATE": str(tmp_path / "state"), "UV_CACHE_DIR": str(tmp_path / "uv")}
        yield SimpleNamespace(www=www, mirror=mirror, proxy=proxy, env=env, bundle=bundle)


def written(workspace, site, result):
    """All that a build leaves outside the engine, but for the one private file that carries the settings."""
    state = snapshot(Path(site.env["ENVFORGE_STATE"]))
    assert any(name.endswith("build.log") for name in state)
    kept = [content for name, content in state.items() if not name.endswith("machine.env")]
    return [result.out, result.err, *map(bytes.decode, [*kept, *snapshot(workspace).values()])]


def found_in_layers(image, *texts):
    patterns = " ".join(f"-e {shlex.quote(text)}" for text in texts)
    search = f"set -o pipefail; docker save {image} | LC_ALL=C grep -aoF {patterns}"
    return set(execute("bash", "-c", search).ok().out.split())


@pytest.mark.slow
@pytest.mark.parametrize("layers", ["last", "all"])
def test_a_build_uses_every_mirror_and_keeps_no_trace_of_them(plain, workspace, site, layers):
    unique = uuid.uuid4().hex  # so that no layer from the framework's on is cached
    publish(site.www, "torch", "2.13.0+cpu", code=f"# {unique}")
    publish(site.www, "envforge-test-private", "1.0", path="simple")
    network.git_package(site.www / "git/tool", "envforge-test-tool")
    packages = {
        "apt": ["tree"],
        "pip": ["envforge-test-private", "envforge-test-tool @ git+https://git.test/tool"],
    }
    commands = [CARELESS, "git clone -q https://git.test/tool /opt/tool"]
    if layers == "all":
        recipe = f"FROM {load_settings().stand_in}\nRUN echo {unique} >/unique"
        docker("buildx", "build", "--network=none", "--load", "--tag=envforge/test-new:1", "-", stdin=recipe)
        site.env["ENVFORGE_STAND_IN"], packages["conda"] = "envforge/test-new:1", ["jq"]
        site.env["ENVFORGE_CONDA_MIRROR"] = f"https://{network.PLAIN_LOGIN}@{site.mirror.host}"
        commands += ["pip install six", "uv pip install idna", "conda install -qy --no-deps zlib"]
    spec = f"torch: 2.13.0\npackages: {json.dumps(packages)}\npost_install: {json.dumps(commands)}\n"
    plain.variant(workspace, spec)

    result = envforge("build", "--no-verify", "--json", env=site.env).ok()

    image, served = result.environment["image"], "\n".join(site.mirror.served)
    wanted = ["/debian/pool/.*/tree_", "/debian-security/dists/", "/cpu/torch/torch-", "/git/tool/"]
    wanted += [
        "/simple/envforge-test-private/.*whl",
        *["/simple/uv/", "/conda-forge/.*/zlib-"] * (layers == "all"),
    ]
    assert [path for path in wanted if not re.search(path, served)] == []
    assert site.mirror.host in site.proxy.served
    works = "tree /opt/tool && python -c 'import torch, envforge_test_private, envforge_test_tool'"
    docker("run", "--rm", "--pull=never", "--network=none", image, "sh", "-c", works)
    texts = written(workspace, site, result)
    assert any("told *** ***" in text for text in texts)
    about_image = [docker("history", "--no-trunc", image), docker("inspect", image)]
    assert leaks(*texts, *about_image) == []
    assert site.mirror.host not in str([snapshot(workspace), about_image])
    addresses = [site.mirror.host, site.proxy.host] * (layers == "last")  # conda itself notes its mirror
    assert found_in_layers(image, unique, *TRACES, *addresses) == {unique}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "said"),
    [
        (f"{CARELESS}; exit 3", "| told *** ***"),
        (
            f"{CARELESS}; pip config --site set global.index-url $PIP_INDEX_URL",
            "settings in:\n  | /opt/env/pip.conf",
        ),
    ],
    ids=["prints it", "writes it down"],
)
def test_a_step_that_gives_the_password_away_fails_without_showing_it(plain, workspace, site, command, said):
    name = f"envforge-test-{uuid.uuid4().hex}"
    publish(site.www, name, "1.0", path="simple")
    commands = [f"python -c 'import {name.replace('-', '_')}'; {command}"]
    plain.variant(workspace, f"packages: {{pip: [{name}]}}\npost_install: {json.dumps(commands)}\n")
    result = envforge("build", "--no-verify", "--json", env=site.env)
    result.fails(1, said)
    assert leaks(*written(workspace, site, result)) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "packages"),
    [("APT_MIRROR", "apt: [hello]"), ("PIP_INDEX", "pip: [PRIVATE]"), ("CONDA_MIRROR", "conda: [bc]")],
)
def test_a_password_that_a_mirror_refuses_is_not_shown(plain, workspace, site, setting, packages):
    name = f"envforge-test-{uuid.uuid4().hex}"
    publish(site.www, name, "1.0", path="simple")
    plain.variant(workspace, f"packages: {{{packages.replace('PRIVATE', name)}}}\n")
    envforge("lock", env=site.env).ok()
    variable = f"ENVFORGE_{setting}"
    result = envforge(
        "build", "--no-verify", env={**site.env, variable: site.env[variable].replace("me:", "you:")}
    )
    result.fails(1, "401")
    assert leaks(*written(workspace, site, result)) == []


LIST = "deb [trusted=yes] http://main.debian.test/debian/ a main\ndeb [trusted=yes] OTHER ./\n"
DEB822 = (
    "Types: deb\nURIs: http://archive.ubuntu.test/ubuntu/\nSuites: a\nComponents: main\nTrusted: yes\n\n"
    "Types: deb\nURIs: http://security.ubuntu.test/ubuntu\nSuites: b\nComponents: main\nTrusted: yes\n"
)


@pytest.mark.parametrize(
    ("file", "sources", "asked"),
    [
        ("a.list", LIST, {"/debian/dists/a"}),
        ("a.sources", DEB822, {"/ubuntu/dists/a", "/ubuntu/dists/b"}),
    ],
    ids=["list", "deb822"],
)
def test_apt_asks_the_mirror_for_the_distributions_archives_alone(tmp_path, file, sources, asked):
    for folder in ("/debian", *(f"{suite}/main/binary-amd64" for suite in asked)):
        write(tmp_path / f"www{folder}/Packages", "")
    with network.mirror(tmp_path / "www") as mirror, serving(tmp_path / "www") as vendor:
        write(tmp_path / "sources" / file, sources.replace("OTHER", f"{vendor.url}/debian"))
        variables = Settings(apt_mirror=f"{mirror.url}/ubuntu/").client_variables("")
        before = snapshot(tmp_path / "sources")
        docker(
            *("run", "--rm", "--pull=never", "--network=host", "--env=ENVFORGE_APT_MIRROR"),
            f"--volume={REPOSITORY}/envforge/runtime/install:/scripts:ro",
            f"--volume={tmp_path}/sources:/etc/apt/sources.list.d",
            *(load_settings().stand_in, "sh", "-ec", "rm /etc/apt/sources.list; /scripts/install-apt dash"),
            env=variables,
        )
    assert {path.removesuffix("/InRelease") for path in mirror.served if "InRelease" in path} == asked
    assert bool(vendor.paths) == ("OTHER" in sources)
    assert snapshot(tmp_path / "sources") == before


@pytest.mark.slow
def test_a_stand_in_is_made_from_the_apt_mirror_and_does_not_name_it(site, tmp_path):
    settings = Settings(apt_mirror=site.mirror.url, ca_bundle=site.bundle)
    mmdebstrap("--variant=apt", "bookworm", tmp_path / "base.tar", settings=settings)
    assert any("/pool/" in path for path in site.mirror.served)
    content = (tmp_path / "base.tar").read_bytes()
    assert [text for text in (*TRACES, site.mirror.host, "./ca-bundle") if text.encode() in content] == []
    with tarfile.open(tmp_path / "base.tar") as base:
        assert b" bookworm main" in base.extractfile("./etc/apt/sources.list").read()
