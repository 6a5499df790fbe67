"""Input that is too deep, too long or too repetitive, and large input that must still be read."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest
from support.cli import ENVFORGE, snapshot, write

from envforge.errors import InputError
from envforge.explain.match import diagnose_file
from envforge.formats.yaml_tree import YamlLimits, parse_yaml
from envforge.lock.file import lock_text, read_lock
from envforge.lock.update import plan_with_lock
from envforge.spec.project import load_project

TOML, TXT, CONDA = "pyproject.toml", "requirements.txt", "environment.yml"
SPECS = {
    TOML: "packages: {pip: [.]}",
    TXT: f"packages: {{files: {TXT}}}",
    CONDA: f"packages: {{files: {CONDA}}}",
}
PROJECT = "[project]\nname = 'ours'\ndependencies = [{}]\n[project.optional-dependencies]\n"
MARKER = "a; " + "(" * 3000 + 'os_name == "posix"' + ")" * 3000


def extras(count, times):
    chain = "".join(f"e{n} = {[f'ours[e{n + 1}]'] * times}\n" for n in range(count))
    return PROJECT.format("'ours[e0]'") + chain + f"e{count} = ['a']"


def includes(count, times):
    return {TXT: "-r 0.txt", f"{count}.txt": "a"} | {
        f"{n}.txt": f"-r {n + 1}.txt\n" * times for n in range(count)
    }


# The files, of which the first is named, and the limit that the message gives.
EXTREMES = {
    "TOML arrays": ({TOML: "a = " + "[" * 5000}, "32 levels"),
    "TOML arrays with siblings": ({TOML: "a = " + "[[]," * 5000}, "32 levels"),
    "TOML number": ({TOML: "a = " + "1" * 5000}, "1,000 digits"),
    "TOML key": ({TOML: "a." * 30_000 + "a = 1"}, "32 levels"),
    "TOML key in quotes": ({TOML: "x = {" + '"a" . ' * 30_000 + "a = 1}"}, "32 levels"),
    "TOML size": ({TOML: "#" * 300_000}, "256 KiB"),
    "a chain of extras": ({TOML: extras(1500, 1)}, "32 levels"),
    "extras that double": ({TOML: extras(30, 2)}, "5,000 requirements"),
    "a marker in TOML": ({TOML: PROJECT.format(f"'{MARKER}'")}, "32 levels"),
    "a marker": ({TXT: MARKER}, "32 levels"),
    "a version": ({TXT: "a==" + "1" * 5000}, "200 digits"),
    "a chain of includes": (includes(40, 1), "32 levels"),
    "includes that double": (includes(30, 2), "5,000 requirements"),
    "comments included often": ({TXT: "-r a.txt\n" * 1000, "a.txt": "#\n" * 50_000}, "200,000 lines"),
    "spaces": ({TXT: "a" + " " * 1_000_000 + "b"}, "10,000 characters"),
    "requirements": ({TXT: "".join(f"p{n}\n" for n in range(50_000))}, "5,000 requirements"),
    "a conda spec": ({CONDA: "dependencies:\n- a " + "(" * 4000 + "1" + ")" * 4000}, "32 levels"),
    "a YAML number": ({CONDA: "dependencies:\n- a=" + "1" * 5000}, "1,000 digits"),
}


def assert_refused(run, limit):
    before, started = snapshot(Path()), time.process_time()
    result = run()
    cause, *advice = result.err.splitlines()
    assert result.status == 2
    assert Path(cause.partition(":")[0]).is_file()
    assert limit in cause
    assert advice
    assert snapshot(Path()) == before
    assert time.process_time() - started < 5


@pytest.mark.parametrize("name", EXTREMES)
def test_plan_and_import_name_the_limit(cli, name):
    files, limit = EXTREMES[name]
    first, *_ = (write(file, text).name for file, text in files.items())
    assert_refused(lambda: cli("import", first), limit)
    write("envforge.yaml", SPECS[first])
    assert_refused(lambda: cli("plan"), limit)


@pytest.mark.parametrize(
    ("spec", "limit"),
    [
        ({"packages": {"conda": ["a " + "(" * 10_000]}}, "10,000 characters"),
        ({"packages": {"pip": [MARKER]}}, "32 levels"),
        ({"extensions": [MARKER]}, "32 levels"),
        ({"torch": "2." + "1" * 5000}, "1,000 digits"),
    ],
)
def test_the_specs_own_values_have_limits(cli, spec, limit):
    write("envforge.yaml", json.dumps(spec))
    assert_refused(lambda: cli("plan"), limit)


@pytest.mark.parametrize(
    "code", ["'a'" + "+'a'" * 20_000, "a" + "+a" * 900, "-" * 20_000 + "1", "a," * 200_000]
)
def test_a_setup_py_past_the_limits_is_unknown_to_plan_and_refused_by_import(cli, code):
    write("setup.py", f"setup(install_requires=[{code}])")
    assert_refused(lambda: cli("import", "setup.py"), "the limit of")
    write("envforge.yaml", SPECS[TOML])
    assert plan_with_lock(load_project(Path("envforge.yaml"))).requests.computed


@pytest.mark.parametrize(
    ("name", "text", "limit"),
    [
        ("run.sh", "A=1\n" * 200_000, "512 KiB"),
        ("run.sh", "python a.py\n" * 600, "500 launch entries"),
        ("run.sh", "python a.py " + "a " * 6000, "5,000 arguments"),
        ("run.sh", "A=" + "$(echo " * 3000 + ")" * 3000, "too deeply"),
        ("launch.json", json.dumps({"configurations": [{"name": "a"}] * 20_000}), "500 launch entries"),
    ],
    ids=["a long script", "commands", "arguments", "nesting", "entries"],
)
def test_launch_files_have_limits(cli, name, text, limit):
    write(name, text)
    assert_refused(lambda: cli("import", name), limit)


def test_an_editors_file_has_a_limit(rendered):
    settings = write(".vscode/settings.json", '{"a": [' + "1," * 300_000 + "]}")
    result = rendered()
    assert result.status == 2
    assert f"{settings}:1:" in result.err
    assert "250,000 values" in result.err


def test_a_compiled_requirements_file_is_within_the_limits(cli):
    hashes = f" \\\n    --hash=sha256:{'0' * 64}" * 200
    write(TXT, "".join(f"p{n}==1{hashes}\n    # via a\n" for n in range(300)))
    write("envforge.yaml", SPECS[TXT])
    cli("plan").ok()


def test_a_large_matrixs_lock_is_within_the_limits(workspace):
    small = read_lock(Path(__file__).with_name("released") / "1/torch.lock")
    (environment,) = small.environments.values()
    large = small.model_copy(update={"environments": {f"v{n}": environment for n in range(100)}})
    opened = read_lock(write("envforge.lock", lock_text(large)))
    assert [one.pins.names for one in opened.environments.values()] == [environment.pins.names] * 100


def test_an_alias_counts_as_its_values_and_its_depth():
    text = "a: &a {x: [1], y: 2}\nb: *a"  # 9 values and keys, and the alias adds 4 values
    assert parse_yaml(text, "", YamlLimits(values=13)).data()["b"] == {"x": ["1"], "y": "2"}
    with pytest.raises(InputError, match="12 values"):
        parse_yaml(text, "", YamlLimits(values=12))
    with pytest.raises(InputError, match="32 levels"):
        parse_yaml(f"a: &a {'[' * 20}{']' * 20}\nb: {'[' * 20}*a{']' * 20}", "")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("start", "item", "count"),
    [("", "1,", 9_000_000), (f"&a [{'{},' * 2800}],", "*a,", 2800)],
    ids=["", "aliases"],
)
def test_a_huge_lock_is_refused_in_little_memory(workspace, start, item, count):
    write("envforge.yaml", "")
    write("envforge.lock", f"environments: [{start}{item * count}]")
    with subprocess.Popen([*ENVFORGE, "plan"], stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.read().startswith("envforge.lock:1:")
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 2
    assert usage.ru_maxrss < 500 * 1024


@pytest.mark.parametrize("line", ["\n", "waiting\n"])
def test_a_log_that_repeats_itself_is_read_quickly(workspace, line):
    count, started = 8_000_000 // len(line), time.process_time()
    log = write("log", line * count + "RuntimeError: Ninja is required to load C++ extensions\n")
    assert [found.line for found in diagnose_file(log).explanations] == [count + 1]
    assert time.process_time() - started < 5
