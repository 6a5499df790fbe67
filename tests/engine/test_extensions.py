"""Extensions of every kind, compiled in one image that has no framework."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from support.checks import skipping_all_but
from support.cli import docker, envforge, execute, snapshot, write
from support.extensions import cmake_project, commit, module_source, publish_source, setuptools_project
from support.packages import PASSWORD, publish, serving
from support.rendered import without_defaults

SPEC = """
extensions:
  - envforge-test-source==1.*
  - {source: "envforge-test-git @ git+%(git)s/repository/.git", ref: v1, subdir: python, build_type: release}
  - {source: ./my ops, build_type: debug, jobs: 1, env: {A: "a $$b $USER"}, before: 'echo "$A" >/tmp/note'}
  - {source: ./packaged, build_type: debug, editable: false}
  - ./bare
packages:
  files: [requirements.txt]
  override: {envforge-test-old: none, six: any}
  indexes:
    private: {url: "http://127.0.0.1:9/nowhere", packages: [envforge-test-private, envforge-test-source]}
launch:
  - {name: op, debugger: gdb, program: call.py, break_at: "my ops/csrc/op.cpp:5"}
  - {name: wrapper, program: call.py, break_at: "my ops/my_ops/__init__.py:1"}
"""
ANSWERS = "import my_ops, bare; print(my_ops.answer(), bare.answer(), getattr(my_ops, 'added', None))"


@pytest.fixture(scope="module")
def built(plain, tmp_path_factory):
    folder, www = tmp_path_factory.mktemp("扩展 one"), tmp_path_factory.mktemp("www")
    publish_source(www, "envforge-test-source", "1.5", ["six<1.0"])
    publish(www, "envforge-test-private", "1.0", ["envforge-test-old"], path=".")
    setuptools_project(www / "repository/python", "envforge-test-git")
    commit(www / "repository", tag="v1")
    setuptools_project(folder / "my ops", "my-ops", requires=["idna"])
    cmake_project(folder / "packaged", "packaged", packaged=True)
    cmake_project(folder / "bare", "bare", packaged=False)
    write(folder / "requirements.txt", "-e ./my ops\nenvforge-test-source==0.1\n")
    write(folder / "call.py", "import my_ops\nmy_ops.answer()\n")
    write(folder / ".gitignore", ".env\n")
    write(folder / "my ops/.env", PASSWORD)
    with serving(www, has_password=True) as index, serving(www) as git:
        plain.variant(folder, SPEC % {"git": git.url} + skipping_all_but("versions"))
        env = {"ENVFORGE_INDEX_PRIVATE": index.url}
        yield type(plain)(folder, envforge("build", folder, "--json", env=env).ok())


@pytest.fixture
def project(built):
    """Its files are put back afterwards."""
    before = snapshot(built.folder)
    yield built
    for name, content in before.items():
        write(built.folder / name, content)


def test_each_is_imported_and_has_symbols_unless_it_is_a_release(project):
    checks = project.result.checks
    assert {id: check["detail"] for id, check in checks.items() if id.startswith("import:")} == {
        "import:envforge-test-source": (
            "imported envforge_test_source, envforge_test_source._C; 1 compiled file, 1 with debug symbols"
        ),
        "import:envforge-test-git": "imported envforge_test_git, envforge_test_git._C; 1 compiled file",
        "import:my-ops": "imported my_ops, my_ops._C; 1 compiled file, 1 with debug symbols",
        "import:packaged": "imported packaged; 1 compiled file, 1 with debug symbols",
        "import:bare": "imported bare; 1 compiled file, 1 with debug symbols",
    }
    assert project.run("cat", "/tmp/note").out == "a $b dev\n"


def test_the_versions_check_honours_overrides(project):
    assert project.result.checks["versions"]["detail"].endswith("overruled: envforge-test-old, six")


def test_launch_entries_stop_in_the_workspaces_own_files(project):
    assert [project.result.statuses[f"launch:{name}"] for name in ("op", "wrapper")] == ["passed"] * 2


@pytest.mark.parametrize(
    ("module", "is_readable"), [("my_ops", True), ("packaged", True), ("envforge_test_source", False)]
)
def test_a_debug_build_overrules_the_projects_flags_and_the_default_keeps_them(project, module, is_readable):
    commands = (
        "set breakpoint pending on",
        "break answer",
        "run",
        "list answer",
        "next",
        "next",
        "print whole",
    )
    call = f"import {module}; {module}.answer()"
    out = project.run(
        "gdb", "-batch", *(f"-ex={c}" for c in commands), "--args", "python", "-P", "-c", call
    ).out
    assert "int whole = half * 2;" in out
    assert ("5\t    return PyLong_FromLong(whole);\n$1 = 42" in out) == is_readable, out


@pytest.mark.slow
def test_edits_take_effect_with_the_rebuild_task_and_leave_the_lock_and_the_workspace_alone(project):
    folder = project.folder
    write(folder / "my ops/my_ops/__init__.py", "from ._C import answer\nadded = 7\n")
    write(folder / "my ops/csrc/op.cpp", module_source("_C", half=50))
    write(folder / "bare/op.cpp", module_source("bare", half=1))
    before = snapshot(folder)
    # From the project's own folder, whose package has no compiled file.
    answers = ["sh", "-c", f'cd "my ops"; python -Bc "{ANSWERS}"']
    last_build = ["env", "ENVFORGE_AUTO_REBUILD=0", *answers]
    assert project.run(*last_build).ok().out == "42 42 7\n"
    for task in without_defaults(json.loads((folder / ".vscode/tasks.json").read_text())["tasks"]):
        project.run(task["command"], *task["args"]).ok()
    assert project.run(*last_build).ok().out == "100 2 7\n"
    result = project.run(*answers).ok()
    assert (result.out, result.err) == ("100 2 7\n", "")
    # A build in place is neither loaded nor taken for an edit.
    project.run("sh", "-ec", 'cd "my ops"; python -B setup.py -q build_ext -i -b /tmp/b -t /tmp/t').ok()
    write(next(folder.glob("my ops/my_ops/_C*.so")), "not a library")
    assert project.run(*answers).ok().err == ""
    next(folder.glob("my ops/my_ops/_C*.so")).unlink()
    write(folder / "bare/op.cpp", "not C++")
    project.run("envforge-rebuild", "bare").fails(1, "op.cpp:1:1: error:")
    project.run(*answers).fails(1, "bare does not compile")
    assert project.run(*last_build).ok().out == "100 2 7\n"
    write(folder / "bare/op.cpp", module_source("bare", half=1))
    assert snapshot(folder).keys() - before.keys() == {"my ops/my_ops/generated.py"}  # setup.py's own doing
    (folder / "my ops/my_ops/generated.py").unlink()
    envforge("render", "--check", folder).ok()


@pytest.mark.parametrize(
    ("damage", "cause"), [("chmod 644 .", "cannot be read"), ("rm ./*.json", "no editable extension")]
)
def test_a_rebuild_that_finds_no_extension_fails(project, damage, cause):
    as_user = "setpriv --reuid=4242 --regid=4242 --clear-groups"
    script = f"(cd /opt/envforge/extensions; {damage}); {as_user} envforge-rebuild"
    options = ("--rm", "--pull=never", "--network=none", "--user=0")
    result = execute("docker", "run", *options, project.image, "sh", "-ec", script)
    result.fails(1, cause)


def test_the_image_works_with_no_workspace_and_holds_no_secret(project):
    assert (
        docker("run", "--rm", "--pull=never", "--network=none", project.image, "python", "-c", ANSWERS)
        == "42 42 None"
    )
    search = (
        f"! grep -rl {PASSWORD} /workspace /opt/envforge/extensions /opt/env/lib/python3.11/site-packages"
    )
    docker("run", "--rm", "--pull=never", "--network=none", "--user=0", project.image, "sh", "-ec", search)
    logs = [path.read_text() for path in Path(os.environ["ENVFORGE_STATE"]).rglob("build.log")]
    written = [text.decode() for name, text in snapshot(project.folder).items() if not name.endswith(".env")]
    assert not any(PASSWORD in text for text in [*logs, *written, project.result.err])


@pytest.mark.slow
def test_compose_builds_it_without_envforge_and_leaves_ignored_files_out(project):
    folder = project.folder / ".devcontainer"
    execute(Path(sys.executable).with_name("hadolint"), folder / "Dockerfile").ok()
    compose = [
        "compose",
        "--project-name=test-by-compose",
        *(f"--file={folder}/compose{part}.yaml" for part in ("", ".local")),
    ]
    docker(*compose, "build")
    try:
        script = f'python -c "{ANSWERS}"; ls -A "my ops"'
        out = docker("run", "--rm", "--network=none", "test-by-compose-dev", "sh", "-ec", script)
    finally:
        docker("rmi", "test-by-compose-dev")
    assert out.splitlines() == ["42 42 None", "csrc", "my_ops", "setup.py"]


@pytest.mark.slow
def test_what_only_its_setup_py_knows_is_asked_for_and_then_installed(plain, workspace):
    setup = setuptools_project(workspace / "ops", "needy") / "setup.py"
    write(setup, "import six\n" + setup.read_text())
    result = envforge("build", plain.variant(workspace, "extensions: [./ops]\n"))
    result.fails(1, "the extension's `requires`")
    plain.variant(workspace, "extensions: [{source: ./ops, requires: six}]\n" + skipping_all_but())
    assert envforge("build", "--json").ok().statuses["import:needy"] == "passed"


@pytest.mark.slow
def test_a_failed_compile_ends_with_the_compilers_own_error(plain, workspace):
    setuptools_project(workspace / "ops", "broken")
    write("ops/csrc/op.cpp", "int a = missing;\n")
    result = envforge("build", plain.variant(workspace, "extensions: [./ops]\n"))
    message = result.err[result.err.index("the build failed") :]
    assert (result.status, message.splitlines()[0]) == (1, "the build failed at: compile broken")
    first = message.partition("The first error is on line")[2].splitlines()
    assert first[0].endswith("is about csrc/op.cpp:1:")
    assert first[1].startswith("  | csrc/op.cpp:1:9: error: ")
    assert first[2].endswith("1 | int a = missing;")


@pytest.mark.slow
def test_an_old_source_package_that_imports_pkg_resources_locks_and_installs(plain, workspace, tmp_path):
    setup = (
        "import pkg_resources, setuptools\nsetuptools.setup(name='olden', version='1', py_modules=['olden'])"
    )
    write(tmp_path / "olden-1/setup.py", setup)
    write(tmp_path / "olden-1/olden.py", f"print({tmp_path.name!r})")
    shutil.make_archive(tmp_path / "wheels/olden-1", "gztar", tmp_path, "olden-1")
    plain.variant(workspace, "packages: {pip: [olden]}")
    envforge("build", "--no-verify", env={"ENVFORGE_WHEEL_FOLDERS": str(tmp_path / "wheels")}).ok()
    assert envforge("run", "--", "python", "-c", "import olden").ok().out == f"{tmp_path.name}\n"


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        pytest.param(
            "sed -i s/broken._C/_C/ setup.py; echo 'import gone' >broken/__init__.py",
            "No module named 'gone'",
            marks=pytest.mark.slow,
        ),
        ("echo 'extern int gone(); int called = gone();' >>csrc/op.cpp", "undefined symbol: _Z4gonev"),
        pytest.param(
            "sed -i '/ext_modules/,/)],/d' setup.py; : >broken/__init__.py",
            "no compiled code",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            'sed -i \'1i import os; os.environ["PATH"] = "/opt/env/bin"\' setup.py',
            "no debug symbols",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_the_import_check_can_fail(plain, workspace, change, phrase):
    setuptools_project(workspace, "broken")
    plain.variant(
        workspace, f"extensions: [{json.dumps({'source': '.', 'before': change})}]\n{skipping_all_but()}"
    )
    result = envforge("build", "--json")
    result.fails(1)
    assert phrase in result.checks["import:broken"]["detail"]
