"""The real solvers, against the real indexes and made-up wheels. No engine is needed."""

import re
from pathlib import Path

import pytest
from support.cli import execute, snapshot, write
from support.packages import NOTHING_LISTENS, PASSWORD, locked, make_wheel, publish, serving, sha256

LOCK = Path("envforge.lock")


def versions(section, *names):
    return [locked(section)[name]["version"] for name in names]


def test_every_package_has_a_version_and_hash_and_no_url(lock):
    lock("paddle: 3.3.1").ok()
    assert {"conda", "gdb", "ninja", "cmake", "ccache", "git"} <= locked("tools").keys()
    assert versions("pip", "paddlepaddle") == ["3.3.1"]
    for section in ("tools", "conda", "pip"):
        for package in locked(section).values():
            assert package["version"] in package["file"]
            assert re.fullmatch(r"[0-9a-f]{64}", package["sha256"])
    assert "://" not in LOCK.read_text()


def test_a_second_lock_changes_nothing_and_asks_no_index(lock, monkeypatch):
    lock("").ok()
    before = LOCK.read_bytes()
    monkeypatch.setenv("ENVFORGE_PIP_INDEX", NOTHING_LISTENS)
    monkeypatch.setenv("ENVFORGE_CONDA_MIRROR", NOTHING_LISTENS)
    assert lock("# a comment\nenv: {A: b}").ok().out == "The lock is up to date.\n"
    assert LOCK.read_bytes() == before


def test_pip_pins_move_only_when_told_to(lock, wheels):
    names = ("envforge-test-a", "envforge-test-b")
    for name in (*names, "envforge-test-c"):
        make_wheel(wheels, name, "1.0")
    lock("packages: {pip: [envforge-test-a, envforge-test-b]}").ok()
    before = locked("pip")
    for name in names:
        make_wheel(wheels, name, "2.0")
    spec = "packages: {pip: [envforge-test-a, envforge-test-b, envforge-test-c]}"
    lock(spec).ok()
    assert locked("pip") == {**before, "envforge-test-c": locked("pip")["envforge-test-c"]}
    lock(spec, "--upgrade", "Envforge_Test_A").ok()
    assert versions("pip", *names) == ["2.0", "1.0"]
    assert "Did you mean `envforge-test-" in lock(spec, "--upgrade", "envforge-tset-b").err
    lock(spec, "--upgrade", "envforge.yaml").ok()
    assert versions("pip", *names) == ["2.0", "2.0"]


def test_conda_pins_move_only_when_told_to(lock):
    lock("packages: {conda: [numpy=1.26]}").ok()
    before = locked("conda")
    lock("packages: {conda: [numpy, jq]}").ok()
    assert before.items() < locked("conda").items()
    lock("packages: {conda: [numpy, jq]}", "--upgrade", "numpy").ok()
    assert locked("conda")["numpy"]["version"].startswith("2.")


def test_the_lock_holds_the_frameworks_release(lock, cli):
    lock("paddle: 3.2.0").ok()
    lock("paddle: 3.2", "--locked").ok()
    assert cli("plan", "--json").environment["framework"]["version"] == "3.2.0"
    lock("paddle: 3.2", "--upgrade", "paddle").ok()
    assert versions("pip", "paddlepaddle") == ["3.2.2"]


def test_locked_fails_on_a_missing_or_stale_lock(lock, cli, workspace):
    assert lock("", "--locked").status == 2
    write("requirements.txt", "six")
    lock("packages: {files: [requirements.txt]}").ok()
    cli("lock", "--locked").ok()
    write("requirements.txt", "six\neinops")
    before = snapshot(workspace)
    for command in ("lock", "render", "build"):
        result = cli(command, "--locked")
        result.fails(2, "stale: the spec has changed the pip packages")
    assert snapshot(workspace) == before


def test_pip_leaves_what_conda_installs(lock):
    lock("packages: {conda: [numpy=1.26], pip: [scipy]}").ok()
    assert "scipy" in locked("pip")
    assert "numpy" not in locked("pip")


def test_a_pip_version_binds_only_the_conda_package_that_provides_it(lock):
    lock("packages: {conda: [jq, scipy], pip: ['jq==1.6.0', 'numpy<2']}").ok()
    assert locked("conda")["numpy"]["version"].startswith("1.")
    assert versions("pip", "jq") == ["1.6.0"] != versions("conda", "jq")


def test_an_extra_index_does_not_hide_the_main_one(lock, tmp_path, monkeypatch):
    publish(tmp_path, "six", "1.0")
    with serving(tmp_path) as extra:
        monkeypatch.setenv("ENVFORGE_PIP_EXTRA_INDEXES", f"{extra.url}/cpu")
        lock("packages: {pip: [six>=1.16]}").ok()
    assert "/cpu/six/" in extra.paths


def test_torch_from_conda_forge_is_a_cpu_build_with_its_companion(lock):
    lock("torch: {version: 2.9.1, from: conda-forge, with: [torchvision]}").ok()
    assert "-2.9.1-cpu" in locked("conda")["pytorch"]["file"]
    assert "-cpu" in locked("conda")["torchvision"]["file"]
    assert "torch" not in locked("pip")


def test_a_wheel_folder_and_the_index_give_the_same_lock(lock, wheels, tmp_path, monkeypatch):
    published = publish(tmp_path / "index", "torch", "2.13.0+cpu")
    with serving(tmp_path / "index", has_password=True) as index:
        monkeypatch.setenv("ENVFORGE_TORCH_INDEX", index.url)
        lock("torch: 2.13.0").ok()
    from_index = LOCK.read_text()
    assert locked("pip")["torch"] == {
        **{"name": "torch", "version": "2.13.0+cpu", "index": "pytorch-cpu"},
        **{"file": published.name, "sha256": sha256(published)},
    }
    LOCK.unlink()
    published.rename(wheels / published.name)
    lock("torch: 2.13.0").ok()
    assert LOCK.read_text() == from_index


def test_an_unreachable_cpu_index_is_not_replaced_by_pypi(lock, wheels, monkeypatch):
    monkeypatch.setenv("ENVFORGE_TORCH_INDEX", NOTHING_LISTENS.replace("//", f"//me:{PASSWORD}@"))
    result = lock("torch: 2.6.0")
    assert result.status == 3
    assert all(remedy in result.err for remedy in ("torch_index", "wheel_folders", "from: conda-forge"))
    assert PASSWORD not in result.err
    assert not LOCK.exists()


def test_a_companion_that_a_dependency_brings_comes_from_the_cpu_index(lock, wheels):
    make_wheel(wheels, "torch", "2.13.0+cpu")
    make_wheel(wheels, "torchvision", "0.28.0+cpu", ["torch==2.13.0"])
    make_wheel(wheels, "envforge-test-a", "1.0", ["torchvision"])
    lock("torch: 2.13.0\npackages: {pip: [envforge-test-a]}").ok()
    assert locked("pip")["torchvision"]["index"] == "pytorch-cpu"


@pytest.mark.parametrize(
    ("needs", "phrase"),
    [
        ("torch<2", "cannot be installed together"),
        ("paddlepaddle", "envforge-test-a depends on paddlepaddle"),
    ],
)
def test_a_dependency_cannot_replace_or_rival_the_framework(lock, wheels, needs, phrase):
    make_wheel(wheels, "torch", "2.13.0+cpu")
    make_wheel(wheels, "envforge-test-a", "1.0", [needs])
    result = lock("torch: 2.13.0\npackages: {pip: [envforge-test-a]}")
    result.fails(2, phrase)
    assert result.err.count("envforge.yaml:3:") == 1


@pytest.mark.parametrize("kind", ["pip", "conda"])
def test_a_package_that_does_not_exist_is_placed(lock, kind):
    result = lock(f"packages:\n  {kind}:\n    - six\n    - envforge-test-missing")
    assert result.status == 2
    assert f"envforge.yaml:5:7: no {kind} package matches `envforge-test-missing`" in result.err
    assert not LOCK.exists()


def test_a_compiler_that_does_not_exist_is_placed(lock):
    assert "envforge.yaml:2:11: no conda package matches `g" in lock("compiler: gcc-99").err


@pytest.mark.parametrize("setting", ["pip_index", "conda_mirror"])
def test_an_unreachable_index_is_the_hosts_fault(lock, monkeypatch, setting):
    monkeypatch.setenv(f"ENVFORGE_{setting.upper()}", NOTHING_LISTENS.replace("//", f"//me:{PASSWORD}@"))
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    result = lock("")
    result.fails(3, setting)
    assert PASSWORD not in result.err


def test_a_url_is_locked_by_hash_and_a_branch_by_commit(lock, tmp_path):
    def commit():
        git = ("git", "-C", source, "-c", "user.name=a", "-c", "user.email=a@example.com")
        execute(*git, "add", "pyproject.toml").ok()
        execute(*git, "commit", "--allow-empty", "-m", "a").ok()
        execute(*git, "update-server-info").ok()
        return execute(*git, "rev-parse", "HEAD").out.strip()

    wheel = make_wheel(tmp_path / "www", "envforge-test-a", "1.0")
    source = write(
        tmp_path / "www/b/pyproject.toml", "[project]\nname = 'envforge-test-b'\nversion = '1'"
    ).parent
    execute("git", "init", "--initial-branch=main", source).ok()
    first = commit()
    with serving(tmp_path / "www") as server:
        wanted = (
            f"'envforge-test-a @ {server.url}/{wheel.name}', 'envforge-test-b @ git+{server.url}/b/.git@main'"
        )
        lock(f"packages: {{pip: [{wanted}]}}").ok()
        second = commit()
        lock(f"packages: {{pip: [{wanted}, six]}}").ok()
        assert locked("pip")["envforge-test-a"]["sha256"] == sha256(wheel)
        assert locked("pip")["envforge-test-b"]["url"].endswith(f"@{first}")
        lock(f"packages: {{pip: [{wanted}, six]}}", "--upgrade").ok()
        assert locked("pip")["envforge-test-b"]["url"].endswith(f"@{second}")
