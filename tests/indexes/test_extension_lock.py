"""Locking extensions, overrides and named indexes with the real solvers."""

import zipfile
from pathlib import Path

import pytest
import yaml
from support.cli import write
from support.extensions import commit, publish_source, setuptools_project
from support.faults import spoiling
from support.packages import NOTHING_LISTENS, PASSWORD, locked, make_wheel, publish, serving, sha256

LOCK = Path("envforge.lock")


def extensions():
    platforms = yaml.safe_load(LOCK.read_text())["environments"]["default"]["platforms"]
    return {pin["name"]: pin for pin in platforms["linux/amd64"]["extensions"]}


@pytest.fixture
def index(tmp_path, monkeypatch):
    """Beside the machine's own."""
    with serving(tmp_path / "www") as server:
        monkeypatch.setenv("ENVFORGE_PIP_EXTRA_INDEXES", server.url)
        server.root = tmp_path / "www"
        yield server


def test_a_real_setup_py_that_imports_torch_is_locked_without_running_it(lock, wheels):
    make_wheel(wheels, "torch", "2.13.0+cpu")
    write("requirements.txt", "torch_cluster==1.6.1\n")
    refused = lock("torch: 2.13.0\npackages: {files: [requirements.txt]}")
    assert "requirements.txt:1:1: torch-cluster has no wheel that fits" in refused.err
    assert "No module named 'torch'" in refused.err
    assert "under `extensions`" in refused.err
    lock("torch: 2.13.0\nextensions: [torch-cluster==1.6.3]\npackages: {files: [requirements.txt]}").ok()
    assert extensions()["torch-cluster"]["file"] == "torch_cluster-1.6.3.tar.gz"
    assert "scipy" in locked("pip")
    assert "torch-cluster" not in locked("pip")
    assert "://" not in LOCK.read_text()


def test_a_source_package_moves_only_when_told_to_and_limits_what_needs_it(lock, wheels, index):
    archive = publish_source(index.root, "envforge-test-op", "1.0", ["six"])
    for version in ("1.0", "2.0"):
        make_wheel(wheels, "envforge-test-user", version, [f"envforge-test-op>={version}"])
    spec = "packages: {pip: [envforge-test-user]}\nextensions: [{source: envforge-test-op, jobs: %d}]"
    lock(spec % 1).ok()
    assert extensions()["envforge-test-op"]["sha256"] == sha256(archive)
    assert "six" in locked("pip")
    assert locked("pip")["envforge-test-user"]["version"] == "1.0"
    publish_source(index.root, "envforge-test-op", "2.0")
    lock(spec % 2, "--locked").ok()
    lock(spec % 2, "--upgrade", "envforge_test_op").ok()
    assert extensions()["envforge-test-op"]["version"] == "2.0"
    assert "six" not in locked("pip")
    assert "the extensions" in lock("extensions: [envforge-test-op<2]", "--locked").err


def test_a_missing_or_damaged_source_package_is_named(lock, index):
    archive = publish_source(index.root, "envforge-test-op", "1.0")
    result = lock("extensions: [envforge-test-op==3]")
    assert (result.status, result.err.count("envforge.yaml:2:14: `envforge-test-op==3` has no source")) == (
        2,
        1,
    )
    assert "The newest versions with a source package are 1.0." in result.err
    write(archive, archive.read_bytes()[:100])
    result = lock("extensions: [envforge-test-op]")
    result.fails(3, "does not have the hash")
    assert not LOCK.exists()
    result = lock(f"extensions: ['{index.url}/envforge-test-op/{archive.name}']")
    result.fails(2, "not a complete tar or zip archive")


@pytest.mark.parametrize("spec", ["extensions: ['%s']", "packages: {pip: ['envforge-test-op @ %s']}"])
def test_a_download_that_is_cut_short_is_the_networks_fault(lock, tmp_path, monkeypatch, spec):
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    archive = publish_source(tmp_path, "envforge-test-op", "1.0")
    with spoiling(archive.parent) as server:
        server.fault = "cut"
        result = lock(spec % f"{server.url}/{archive.name}")
    result.fails(3, "Check the network")
    assert not LOCK.exists()


def test_a_repository_is_locked_by_commit_with_its_build_requirements(lock, index):
    folder = setuptools_project(index.root / "Some_Repo", "envforge-test-op")
    write(folder / "pyproject.toml", '[build-system]\nrequires = ["pybind11", "torch==1.0", "numpy==1.13"]\n')
    first = commit(folder, tag="v1")
    url = f"{index.url}/Some_Repo/.git"
    write("requirements.txt", f"git+{url}@old\nenvforge-test-op\n")
    spec = f"packages: {{files: [requirements.txt]}}\nextensions: [{{source: 'git+{url}'%s}}]"
    lock(spec % "").ok()
    assert extensions()["some-repo"]["url"] == f"git+{url}@{first}"
    assert {"pybind11", "numpy", "torch", "envforge-test-op"} & locked("pip").keys() == {"pybind11", "numpy"}
    second = commit(folder)
    assert lock(spec % "").ok().out == "The lock is up to date.\n"
    for ref, expected in {"main": second, "v1": first, second[:9]: second}.items():
        lock(spec % f", ref: '{ref}'").ok()
        assert extensions()["some-repo"]["url"].endswith(expected)
    assert (result := lock(spec % ", ref: v9")).status == 2
    assert "has no branch, tag or commit `v9`" in result.err
    assert (result := lock(f"extensions: [git+{NOTHING_LISTENS}/a.git]")).status == 3
    assert "`git_mirrors`" in result.err


def test_an_override_gets_past_a_pin_and_none_leaves_a_package_out(lock, wheels):
    make_wheel(wheels, "torch", "2.13.0+cpu")
    make_wheel(wheels, "envforge-test-a", "1.0", ["envforge-test-b==1.0", "envforge-test-gone", "torch==1.0"])
    make_wheel(wheels, "envforge-test-b", "2.0.1", ["six; extra == 'more'"])
    spec = "torch: 2.13.0\npackages:\n  pip: [envforge-test-a, 'envforge-test-b[more]<1']\n"
    assert "Use `packages.override` to override any pin" in lock(spec).err
    override = "{Envforge_Test_B: 2.0, envforge-test-gone: none, torch: any, nunpy: '<2'}"
    result = lock(f"{spec}  override: {override}").ok()
    assert "envforge.yaml:5:81: nothing requires nunpy" in result.err
    versions = {name: package["version"] for name, package in locked("pip").items()}
    assert (versions["envforge-test-b"], versions["torch"]) == ("2.0.1", "2.13.0+cpu")
    assert "six" in versions
    assert "envforge-test-gone" not in versions


def test_an_override_holds_for_what_conda_installs(lock):
    lock("packages: {conda: [scipy], pip: [numpy>=2], override: {numpy: 1.26}}").ok()
    assert locked("conda")["numpy"]["version"].startswith("1.26.")


@pytest.mark.parametrize("page", ["", "/envforge-test-a/index.html"])
def test_a_named_index_gives_its_own_packages_and_no_others(lock, wheels, tmp_path, monkeypatch, page):
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    theirs = publish(tmp_path, "envforge-test-a", "1.0", ["six"], path="www")
    publish(tmp_path, "six", "99", path="www")
    make_wheel(wheels, "envforge-test-a", "2.0")
    spec = f"packages: {{indexes: {{my-index: {{url: '{NOTHING_LISTENS}', packages: [envforge-test-a]}}}}}}"
    assert (result := lock(spec)).status == 3
    assert "`indexes`" in result.err
    with serving(tmp_path / "www", has_password=True) as server:
        monkeypatch.setenv("ENVFORGE_INDEX_MY_INDEX", server.url + page)
        lock(spec).ok()
    package = locked("pip")["envforge-test-a"]
    assert (package["index"], package["sha256"]) == ("my-index", sha256(theirs))
    assert locked("pip")["six"]["version"] != "99"
    assert "://" not in LOCK.read_text()
    assert PASSWORD not in LOCK.read_text()


def test_an_index_holds_under_an_override_a_marker_and_a_new_url(lock, wheels, tmp_path):
    make_wheel(wheels, "envforge-test-user", "1.0", ["six==0.1"])
    old, new = (publish(tmp_path, "six", "1.16.0", path=path, code=f"# {path}") for path in ("old", "new"))
    publish(tmp_path, "six", "1.17.0", path="old")
    packages = """[six, 'idna; sys_platform == "win32"']"""
    spec = (
        "packages: {pip: envforge-test-user, override: {six: 1.16}, indexes: {a: {url: '%s', packages: %s}}}"
    )
    with serving(tmp_path) as server:
        for wheel in (old, new):
            lock(spec % (f"{server.url}/{wheel.parents[1].name}", packages)).ok()
            assert (locked("pip")["six"]["index"], locked("pip")["six"]["sha256"]) == ("a", sha256(wheel))
    assert "idna" not in locked("pip")


def test_an_index_is_refused_for_what_conda_installs(lock):
    index = f"{{url: '{NOTHING_LISTENS}', packages: six}}"
    result = lock(f"packages: {{conda: python-dateutil, indexes: {{a: {index}}}}}")
    result.fails(2, "conda installs six")


def test_an_archive_needs_no_top_folder_and_may_have_only_an_egg_info(lock, tmp_path):
    with zipfile.ZipFile(tmp_path / "op.zip", "w") as archive:
        archive.writestr("setup.py", "setup(install_requires=computed())")
        archive.writestr("op.egg-info/requires.txt", 'six\n\n[:os_name == "posix"]\nidna\n\n[docs]\nsphinx\n')
    with serving(tmp_path) as server:
        lock(f"extensions: ['{server.url}/op.zip']").ok()
    assert {"six", "idna", "sphinx"} & locked("pip").keys() == {"six", "idna"}
