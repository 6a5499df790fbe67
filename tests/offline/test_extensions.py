import json
from pathlib import Path

import pytest
from support.cli import write
from support.extensions import setuptools_project
from support.plans import plan_of, texts
from support.rendered import bundled, without_defaults

from envforge.plan.extensions.model import ExtensionSource
from envforge.plan.extensions.sources import parse_source
from envforge.runtime.common.jobs import fitting_jobs

GIT = "https://example.com/team/My_Ops"


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("Flash_Attn == 2.7.4.post1", ExtensionSource("index", "==2.7.4.post1", "flash-attn")),
        ("a[x,y]", ExtensionSource("index", "", "a", extras=("x", "y"))),
        ("-e .[dev]", ExtensionSource("folder", ".", "project", extras=("dev",))),
        ("-e 'my ops[dev]'", ExtensionSource("folder", "my ops", "my-ops", extras=("dev",))),
        (f"-e git+{GIT}", ExtensionSource("git", GIT, "my-ops")),
        ("my ops/", ExtensionSource("folder", "my ops", "my-ops")),
        (GIT, ExtensionSource("git", GIT, "my-ops")),
        (
            f"git+{GIT}.git@release/1#egg=b&subdirectory=c/",
            ExtensionSource("git", f"{GIT}.git", "b", "release/1", "c"),
        ),
        (f"b[x] @ git+{GIT}@v1", ExtensionSource("git", GIT, "b", "v1", extras=("x",))),
        (
            f"{GIT}/archive/refs/tags/v1.zip",
            ExtensionSource("archive", f"{GIT}/archive/refs/tags/v1.zip", "my-ops"),
        ),
        (f"{GIT}-1.2.tar.gz", ExtensionSource("archive", f"{GIT}-1.2.tar.gz", "my-ops")),
    ],
)
def test_a_source_is_read_as_pip_would(workspace, text, source):
    write("my ops/setup.py", "")
    assert parse_source(text, workspace) == source


@pytest.mark.parametrize(
    ("files", "needs", "is_computed"),
    [
        (
            {"setup.py": "import torch\nneeds = ['a>1']\nsetup(install_requires=needs, setup_requires='b')"},
            ["a>1", "b"],
            False,
        ),
        ({"setup.py": "needs = ['a']\nneeds.append('b')\nsetup(install_requires=needs)"}, [], True),
        ({"setup.py": "setup(install_requires=open('r.txt').readlines())"}, [], True),
        ({"setup.py": "setup(**options)"}, [], True),
        ({"setup.py": "print 'old'"}, [], True),
        (
            {"setup.py": "setup()", "setup.cfg": "[options]\ninstall_requires =\n  a  # why\n  b<2\n"},
            ["a", "b<2"],
            False,
        ),
        ({"pyproject.toml": '[project]\nname = "p"\ndependencies = ["a", "torch==1.0"]'}, ["a"], False),
        (
            {"pyproject.toml": '[build-system]\nrequires = ["b", "torch==1.0"]', "setup.py": "setup()"},
            ["b"],
            False,
        ),
        ({"CMakeLists.txt": ""}, [], False),
        (
            {"pyproject.toml": '[project]\nname = "p"\ndynamic = ["dependencies"]', "setup.py": "setup()"},
            [],
            True,
        ),
        ({"pyproject.toml": '[build-system]\nrequires = ["poetry-core"]'}, ["poetry-core"], True),
        ({"setup.py": "setup(install_requires=['new'])", "PKG-INFO": "Requires-Dist: old"}, ["new"], False),
        ({"setup.py": "setup(**options)", "PKG-INFO": "Requires-Dist: a"}, ["a"], False),
    ],
)
def test_a_folders_needs_are_read_without_running_it(workspace, files, needs, is_computed):
    ours = texts(plan_of("torch: 2.6.0").requests.pip)
    for name, text in files.items():
        write(f"ops/{name}", "\ufeff" + text.replace("\n", "\r\n"))
    plan = plan_of("torch: 2.6.0\nextensions: ./ops")
    assert [text for text in texts(plan.requests.pip) if text not in ours] == needs
    is_noted = any(
        "list any missing dependencies under the extension's `requires`" in note for note in plan.notes
    )
    assert [project.folder for project in plan.requests.computed] == ["ops"] * (is_computed and not is_noted)
    assert is_noted == (is_computed and "setup.py" not in files)


def test_its_line_in_a_requirements_file_leaves_only_the_extras(workspace):
    write("setup.py", "setup(name='p', extras_require={'dev': ['a'], 'docs': ['b']})")
    write("requirements.txt", "-e .[dev] --config-settings=a=b\n")
    requests = plan_of("extensions: [.]\npackages: {files: [requirements.txt]}").requests
    assert ({"a", "b"} & set(texts(requests.pip)), requests.import_paths) == ({"a"}, ())


@pytest.mark.parametrize("line", ["-e ops", "--editable=ops", "-eops", '-e "ops[dev]"'])
def test_what_follows_e_is_a_folder_and_never_a_package(workspace, line):
    write("ops/setup.py", "setup(name='ours', install_requires=['a'], extras_require={'dev': []})")
    write("r.txt", line)
    requests = plan_of("packages: {files: r.txt}").requests
    assert (texts(r for r in requests.pip if r.place), requests.import_paths) == (["a"], ("ops",))
    plan = plan_of(f"extensions: ['{line}']\npackages: {{files: r.txt}}")
    assert ([e.source.location for e in plan.extensions], plan.requests.import_paths) == (["ops"], ())


@pytest.mark.parametrize(
    "spec",
    [
        "extensions: [./knn]",
        "extensions: [knn]",
        "extensions: [./knn/bindings/torch]",
        "extensions: [{source: ., subdir: knn}]",
        "packages: {pip: [./knn]}",
    ],
)
def test_an_empty_folder_is_taken_for_a_submodule(cli, workspace, spec):
    (workspace / "knn").mkdir()
    write("envforge.yaml", spec)
    remedy = "If the folder is a submodule, run `git submodule update --init --recursive`."
    assert cli("plan").err.endswith(f": the folder knn is empty\n  {remedy}\n")


def test_only_a_folders_dependencies_make_the_lock_stale(rendered, cli, workspace):
    setuptools_project(workspace / "ops", "my-ops", requires=["a"])
    rendered("extensions: [./ops]").ok()
    setuptools_project(workspace / "ops", "my-ops", "2.0", requires=["a"])
    write("ops/csrc/more.cpp", "")
    cli("render", "--check").ok()
    setuptools_project(workspace / "ops", "my-ops", requires=["a", "b"])
    assert "changed the pip packages" in cli("lock", "--locked").err


def test_only_an_editable_extension_has_a_rebuild_task(rendered, workspace):
    for name in "ab":
        setuptools_project(workspace / name, name)
    rendered("extensions: [./a, {Source: ./b, Editable: no}]\nlaunch: [{name: x, module: a}]").ok()
    tasks = json.loads(Path(".vscode/tasks.json").read_text())["tasks"]
    assert [task["label"] for task in without_defaults(tasks)] == ["envforge: rebuild a"]


def test_an_override_takes_the_place_of_our_own_cap(rendered):
    rendered("torch: {version: 2.2.2, from: conda-forge}").ok()
    assert "numpy<2" in bundled("locked/constraints.txt")
    spec = "torch: {version: 2.2.2, from: conda-forge}\npackages: {override: {numpy: 2.1}}"
    rendered(spec).ok()
    assert "numpy<2" not in bundled("locked/constraints.txt")
    assert "numpy<2" not in texts(plan_of(spec).requests.pip)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("extensions: [./gone]", "1:14: `./gone` is not a folder in the workspace"),
        ("extensions: [..]", "1:14: `..` is not a folder in the workspace"),
        ("extensions: [./ops/csrc]", "1:14: this extension has no build file"),
        ("extensions: [ops]", "1:14: `ops` could be a folder or a package"),
        ("extensions: ['Ops[dev]']", "Write ./ops for the folder"),
        ("extensions: [./Ops]", "1:14: `./Ops` is not a folder in the workspace\n  Write ./ops."),
        ("extensions: ['.\\ops']", "Write ./ops."),
        ("extensions: ['ops\\csrc']", "Write ./ops/csrc."),
        ("extensions: [ops/setup.py]", "Write ./ops."),
        ("packages: {pip: [./OPS]}", "Write ./ops."),
        ("extensions: [-e six]", "1:14: `./six` is not a folder"),
        ("packages: {pip: [-e six]}", "1:18: `./six` is not a folder"),
        ("packages: {pip: [-e ops]}", "1:18: the project in ops has code to compile"),
        ("packages: {pip: [./ops/csrc]}", "1:18: ops/csrc has no pyproject.toml or setup.py"),
        ("extensions: [./ops, my_ops==1]", "1:21: two extensions are named my-ops"),
        ("extensions: ['./ops[test]']", "1:14: this project has no extra `test`"),
        ("extensions: [torch]", "1:14: torch is a framework"),
        ("extensions: ['git@example.com:a/b.git']", "1:14: the image build reaches git only over https"),
        ("extensions: ['https://me:hunter2@example.com/a']", "1:14: this URL contains credentials"),
        ("extensions: ['https://example.com/a-1-py3-none-any.whl']", "1:14: a wheel is already compiled"),
        ("extensions: [{source: a, ref: v1}]", "1:31: only a git source can have a `ref`"),
        ("extensions: [{source: a, editable: true}]", "1:36: only a folder can be editable"),
        ("extensions: [{source: a, subdir: ../b}]", "1:34: `../b` is outside the source"),
        ("extensions: [{source: a, jobs: 0}]", "1:32: `0` is not a number of jobs"),
        ("extensions: [{source: a, import: a-b}]", "1:34: `a-b` is not a module"),
        ("extensions: [{jobs: 2}]", "1:14: `extensions[0]` has no `source`"),
        ("packages: {override: {a: newest}}", "1:26: `newest` is not a version"),
        ("packages: {override: {a: }}", "this override has no version"),
        ("packages: {override: {a: 1, A: 2}}", "1:32: a is overridden twice"),
        ("packages: {override: {debugpy: none}}", "1:32: the image needs the debugpy that envforge installs"),
        ("torch: 2.6.0\npackages: {override: {torch: 2.5}}", "2:30: the spec already chooses torch 2.6.0"),
        (
            "packages: {indexes: {a: {url: 'https://me:hunter2@example.com', packages: b}}}",
            "1:31: this URL contains credentials",
        ),
        ("packages: {indexes: {a: {url: 'https://example.com'}}}", "has no `packages`"),
    ],
)
def test_a_mistake_is_reported_at_its_place(cli, workspace, spec, message):
    setuptools_project(workspace / "ops", "my-ops")
    write("envforge.yaml", spec)
    result = cli("plan")
    result.fails(2, message)
    assert "hunter2" not in result.err


@pytest.mark.parametrize(
    ("limits", "source", "jobs"),
    [
        ({"cpu.max": "max 100000", "memory.max": "max"}, "a.cpp", 16),
        ({"memory.max": str(7 * 2**30)}, "a.cpp", 3),
        ({"memory/memory.limit_in_bytes": str(2**30)}, "a.cpp", 1),
        ({"cpu.max": "250000 100000"}, "a.cpp", 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, "a.cu", 8),
        ({}, "cutlass/a.cu", 3),
    ],
)
def test_the_job_count_fits_the_memory_and_the_cores(tmp_path, monkeypatch, limits, source, jobs):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64))
    monkeypatch.setattr("shutil.which", lambda name: name)
    write(tmp_path / "proc/meminfo", f"MemTotal: 1 kB\nMemAvailable:   {32 * 2**20} kB\n")
    write(tmp_path / "source" / source, "")
    for name, text in limits.items():
        write(tmp_path / "sys/fs/cgroup" / name, text)
    assert fitting_jobs(tmp_path / "source", tmp_path) == jobs
