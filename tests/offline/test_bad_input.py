import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cli import snapshot, write
from support.packages import publish

from envforge import api
from envforge.errors import InputError
from envforge.host.settings import Settings
from envforge.lock.pip import solve_pip
from envforge.lock.solve_requests import PipSolveRequest
from envforge.plan.model import Request, Route
from envforge.spec.model import Spec

ALIAS_BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{name}: &{name} [{', '.join([f'*{before}'] * 9)}]\n"
    for before, name in zip("abcdefgh", "bcdefghi", strict=True)
)

# The spec, the place, and what the message must hold.
FAULTS = {
    "unknown key": ("python: 3.11\npackges: {}", "2:1", "unknown key `packges`", "Did you mean `packages`?"),
    "nested unknown key": ("container:\n  mount: [a:/b]", "2:3", "Did you mean `mounts`?"),
    "comma in a flow mapping": (
        "tests:\n  - {name: a, run: x, y}",
        "2:23",
        "quote a value that contains a comma",
    ),
    "repeated key": ("python: 3.11\npython: 3.12", "2:1", "repeated", "line 1"),
    "list for text": ("python: [3.10, 3.11]", "1:9", "must be text, not a list"),
    "text for a list": ("tests: pytest", "1:8", "must be a list"),
    "a list at the top": ("- python", "1:1", "must be a mapping"),
    "missing key": ("tests:\n  - name: a", "2:5", "has no `run`"),
    "broken YAML": ("python: 3.11\npackages: {pip: [a}\n", "2:19", "broken YAML"),
    "tab": ("packages:\n\tpip: [a]", "2:1", "spaces, not tabs"),
    "no-break space": ("python:\u00a03.11\ntorch: 2.6", "2:6", "no-break space"),
    "no-break indent": ("packages:\n\u00a0\u00a0pip: [a]", "2:1", "no-break space"),
    "full-width colon": ("python：3.11", "1:1", "full-width colon"),
    "Markdown fence": ("```yaml\npython: 3.11\n```", "1:1", "Markdown"),
    "tag": ("name: !!python/object/apply:os.getcwd []", "1:7", "YAML tags"),
    "second document": ("python: 3.11\n---\ntorch: 2.6", "3:1", "second YAML document"),
    "both frameworks": ("torch: 2.6\npaddle: 3.3", "2:1", "not both"),
    "no build for that Python": ("python: 3.8\ntorch: 2.6.0", "1:9", "Python 3.9, 3.10, 3.11, 3.12 and 3.13"),
    "no such release": ("torch: 2.5.9", "1:8", "2.5.1 or 2.6.0"),
    "no such companion": ("torch: {version: 2.6, with: [torchvison]}", "1:30", "`torchvision`"),
    "Paddle from conda-forge": ("paddle: {from: conda-forge}", "1:16", "from: wheel"),
    "no wheel for that CUDA": (
        "torch: 2.6.0\ncuda: 12.8",
        "2:7",
        "It is built for CUDA 11.8, 12.4 and 12.6; CUDA 12.8 starts with torch 2.7.0.",
    ),
    "another cuDNN than the wheel's": (
        "torch: 2.6.0\ncuda: 12.4\ncudnn: 8",
        "3:8",
        "installs cuDNN 9.1.0.70",
        "torch 2.3.1 with CUDA 11.8",
    ),
    "too new a cuDNN": ("paddle: 2.6.2\ncuda: 11.8\ncudnn: 9", "3:8", "write 8.6 or a later 8.x"),
    "too old a cuDNN": ("paddle: 2.6.2\ncuda: 11.8\ncudnn: 8.2", "3:8", "was built for cuDNN 8.6.0"),
    "cuDNN without CUDA": ("cudnn: 9", "1:8", "Add `cuda: auto`"),
    "CUDA without cuDNN": ("torch: 2.6\ncuda: auto\ncudnn: none", "3:8", "needs cuDNN"),
    "too new an architecture": (
        "torch: 2.6.0\ncuda: {version: 12.4, archs: [8.0, 12.0]}",
        "2:36",
        "needs CUDA 12.8 or newer",
        "torch 2.7.0 with CUDA 12.8",
    ),
    "too old an architecture": ("cuda: {version: 13.0, archs: 7.0}", "1:30", "needs CUDA 12.9 or older"),
    "a GPU's name as an architecture": ("cuda: {archs: [A100]}", "1:16", "compute capability"),
    "no such CUDA": ("cuda: 12.7", "1:7", "12.6, 12.8"),
    "a compiler that nvcc refuses": ("cuda: 12.4\ncompiler: gcc-14", "2:11", "gcc 12 at most"),
    "a compiler that its pybind11 refuses": ("torch: 2.2\ncuda: auto\ncompiler: gcc-12", "3:11", "gcc 11"),
    "an architecture that torch refuses": ("torch: 2.1\ncuda: {archs: 9.0a}", "2:15", "8.9 or 9.0."),
    "no such CUDA on conda-forge": (
        "torch: {version: 2.6, from: conda-forge}\ncuda: 7.3",
        "2:7",
        "does not know CUDA 7.3",
    ),
    "a runtime image of another CUDA": (
        "cuda: 12.4\nbase: nvidia/cuda:11.8.0-runtime-ubuntu22.04",
        "2:7",
        "has CUDA 11.8",
    ),
    "no known image": ("cuda: {version: 13.3, from: nvidia-image}", "1:29", "from: conda-forge"),
    "an image of another CUDA": (
        "cuda: 12.4\nbase: nvidia/cuda:12.1.1-devel-ubuntu22.04",
        "2:7",
        "12.4.1-devel",
    ),
    "CUDA 11 on a base with no nvcc": ("cuda: 11.8\nbase: debian:12", "2:7", "to get only the libraries"),
    "a release that cannot import": ("paddle: 2.5.1\ncuda: auto", "1:9", "OpenSSL 1.1", "paddle 2.5.2"),
    "a label that names no CUDA": ("torch: 2.6.0+rocm6.1", "1:8", "The `cuda` key chooses"),
    "two CUDAs": ("torch: 2.6.0+cu124\ncuda: 12.6", "1:8", "is not the build that `cuda: 12.6` asks for"),
    "a CPU build with CUDA": ("cuda: auto\ntorch: {version: 2.6.0+cpu}", "2:18", "Write only 2.6.0"),
    "a nightly as a release": ("torch: 2.17.0.dev20261201", "1:8", "from: nightly"),
    "a password in an index": ("torch: {from: 'https://me:pw@example.com/x'}", "1:15", "credentials"),
    "missing wheel": ("torch: {from: gone.whl}", "1:15", "gone.whl does not exist"),
    "a row with no builds": (
        "torch: 2.99.0\ncompatibility: {torch: {2.99.0: {python: 3.11}}}",
        "2:25",
        "`wheels`",
    ),
    "compiler too old": ("torch: 2.13\ncompiler: gcc-9", "2:11", "gcc 11 or newer"),
    "pip would replace torch": ("torch: 2.6\npackages: {pip: [torch==2.1]}", "2:18", "could replace"),
    "conda would replace Python": ("packages: {conda: [python=3.9]}", "1:20", "could replace"),
    "the other framework": ("torch: 2.6\npackages: {pip: [paddlepaddle-gpu]}", "2:18", "ask pip for"),
    "option as an apt package": ("packages: {apt: ['-o x; id']}", "1:18", "not an apt package"),
    "option as a pip package": ("packages: {pip: [--pre]}", "1:18", "not a pip requirement"),
    "missing file": ("packages: {files: [gone.txt]}", "1:20", "cannot read gone.txt"),
    "line break in env": ('env: {A: "x\\nRUN id"}', "1:10", "one line"),
    "variable name": ("env: {1A: x}", "1:7", "variable's name"),
    "base": ("base: Ubuntu 22", "1:7", "image name"),
    "mount": ("container: {mounts: [/data]}", "1:22", "SOURCE:/TARGET"),
    "variable in a mount": ("container: {mounts: [$HOME/a:/a]}", "1:22", "Write ~/"),
    "pyproject as a file": ("packages: {files: [pyproject.toml]}", "1:20", 'pip: ["."]'),
    "missing mount": ("container: {mounts: [./nope:/a]}", "1:22", "./nope does not exist"),
    "misplaced key": ("pip: [numpy]", "1:1", "under `packages:`"),
    "a top-level key in a section": ("packages:\n  extensions: [./ops]", "2:3", "is a top-level key"),
    "cuDNN under CUDA": ("cuda: {cudnn: 9}", "1:8", "Move the key out of `cuda:`"),
    "a top-level key's name in an entry": ("extensions: [{source: a, name: b}]", "1:26", "unknown key"),
    "unquoted >=": (
        "packages:\n  override:\n    numpy: >=1.20",
        "3:13",
        "with `>`",
        "Put the value in quotes",
    ),
    "unquoted >": ("packages:\n  override:\n    numpy: >1.20\n", "3:14", "Put the value in quotes"),
    "unquoted > and a digit": ("packages:\n  override:\n    numpy: >1\n", "3:12", '">1" in quotes'),
    "unquoted >= in braces": ("packages: {override: {numpy: >=1.20}}", "1:30", "Put the value in quotes"),
    "unquoted *": ("post_install:\n  - *.sh", "2:6", "with `*`", "Put the value in quotes"),
    "overrides as a list": ("packages: {override: [numpy<2]}", "1:22", '{numpy: "<2"}'),
    "an index with no name": ("packages: {indexes: {url: 'https://a.b', packages: a}}", "1:21", "my-index:"),
    "indexes as a list": ("packages: {indexes: ['https://a.b']}", "1:21", "needs a name"),
    "a URL as an index's name": ("packages: {indexes: {'https://a.b': [a]}}", "1:21", "needs a name"),
    "an index for nothing": ("packages: {indexes: {a: {url: 'https://a.b', packages: []}}}", "1:56", "empty"),
    "a list of lists": ("packages: {indexes: {a: {url: 'https://a.b', packages: [\n[a]]}}}", "2:1", "text"),
    "too few": ("launch: [{name: a, program: a.py, nproc: 0}]", "1:42", "must be 1 or more, not `0`"),
    "too many": ("launch: [{name: a, program: a.py, nproc: 2000}]", "1:42", "must be 1024 or less"),
    "text for a test": ("tests: [pytest]", "1:9", "name, run"),
    "base with no apt": ("base: alpine:3", "1:7", "Debian or Ubuntu"),
    "base too old for the editor": ("base: ubuntu:18.04", "1:7", "glibc 2.28 or newer", "VS Code"),
    "port": ("container: {ports: [70000]}", "1:21", "not a port"),
    "two tests of one name": ("tests:\n- {name: a, run: x}\n- {name: a, run: y}", "3:10", "two tests"),
    "unknown check": ("skip_checks: {extention: slow}", "1:15", "`extension`"),
    "newer format": ("version: 2\nnew_key: 1", "1:10", "upgrade envforge"),
    "nesting": ("env: " + "[" * 5000, "1:38", "limit of 32 levels"),
    "aliases": (ALIAS_BOMB, "5:", "limit of 20,000 values"),
    "size": ("# " + "x" * 300_000, "1:1", "limit of 256 KiB"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_placed_and_has_a_remedy(cli, workspace, name):
    spec, place, *phrases = FAULTS[name]
    write("envforge.yaml", spec)
    before, started = snapshot(workspace), time.monotonic()
    result = cli("build")
    assert (result.status, result.out) == (2, "")
    assert result.err.startswith(f"envforge.yaml:{place}")
    assert len(result.err.splitlines()) >= 2
    assert all(phrase in result.err for phrase in phrases), result.err
    assert snapshot(workspace) == before
    assert time.monotonic() - started < 5


@pytest.mark.parametrize(
    ("name", "content", "start"),
    [
        ("r.txt", "einops\n\nnumpy=1.26\n", "r.txt:3:1: `numpy=1.26` is not a pip requirement"),
        ("r.txt", "six\n-r a\0b", "r.txt:2:1: this is not UTF-8"),
        ("r.txt", "-r r.txt", "r.txt:1:1: r.txt includes itself"),
        ("r.txt", "-r https://example.com/r.txt", "r.txt:1:1: a requirements file at a URL"),
        (
            "pyproject.toml",
            "[project]\noptional-dependencies = ['a']",
            "envforge.yaml:1:32: pyproject.toml is broken",
        ),
        (
            "pyproject.toml",
            "[project]\ndependencies = ['a=1']",
            "envforge.yaml:1:32: pyproject.toml has an invalid requirement",
        ),
    ],
)
def test_a_fault_in_a_named_file_is_placed(cli, name, content, start):
    write("envforge.yaml", "packages: {files: r.txt, pip: [.]}")
    write("pyproject.toml", "[project]")
    write("r.txt", "")
    write(name, content)
    result = cli("plan")
    assert (result.status, result.err[: len(start)]) == (2, start)


def test_a_password_in_a_url_is_refused_and_not_shown(cli):
    write("envforge.yaml", "packages: {pip: ['a @ https://me:hunter2@example.com/a.whl']}")
    result = cli("plan")
    assert result.status == 2
    assert "hunter2" not in result.err


def test_a_conflict_on_a_named_index_blames_the_spec(tmp_path):
    """The real uv, with a folder as the only package's index."""
    publish(tmp_path, "a", "1.0", path="index")
    routes = (Route("a", "mine", (tmp_path / "index").as_uri()),)
    question = PipSolveRequest((Request("a", "a>2"),), (), (), "3.11", "2.36", {}, routes, (), (), {})
    with pytest.raises(InputError, match="your spec depends on a>2") as raised:
        solve_pip(question, (), Settings())
    assert "envforge-routes" not in str(raised.value)


def test_run_says_where_the_dashes_go(cli):
    assert "`envforge run [SPEC] -- python -V`" in cli("run", "python", "-V").err


@pytest.mark.parametrize("spec", ["test", "./test/envforge.yaml"])
def test_run_does_not_take_a_spec_for_a_program(cli, spec):
    write("test/envforge.yaml", "python: 3.11").chmod(0o755)  # as every file is on a Windows drive
    assert "no Docker engine answers" in cli("run", spec).err


def test_with_json_a_failure_is_one_document_too(cli):
    result = cli("build", "gone.yaml", "--json")
    assert result.status == 2
    assert json.loads(result.out) == {"ok": False, "error": result.err.strip(), "environments": []}


def test_a_host_that_is_not_ready_gets_the_remedy_and_no_files(cli, workspace):
    write("envforge.yaml", "python: 3.11")
    result = cli("build")
    assert result.status == 3
    assert "envforge setup" in result.err
    assert list(snapshot(workspace)) == ["envforge.yaml"]


_KEYS = st.sampled_from(
    [
        *Spec.model_fields,
        *[
            "version",
            "from",
            "with",
            "apt",
            "conda",
            "pip",
            "files",
            "run",
            "timeout",
            "mounts",
            "ports",
            "compose",
            "gpus",
        ],
    ]
)
_SCALARS = (
    st.none() | st.booleans() | st.sampled_from(["3.11", "2.6", "a", ".", "a:/b", "-e"]) | st.text(max_size=6)
)
_VALUES = st.recursive(
    _SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=2),
    max_leaves=5,
)


@given(
    st.dictionaries(_KEYS, _VALUES, max_size=2).map(json.dumps)
    | st.text(max_size=30)
    | st.binary(max_size=30)
)
def test_any_file_gives_a_plan_or_a_placed_error(workspace, content):
    write("envforge.yaml", content)
    try:
        assert api.plan().environments[0].python.startswith("3.")
    except api.InputError as error:
        assert error.place is not None
        assert error.advice
    except api.HostError as error:
        assert "is not in envforge's data" in error.cause  # and there is no index to ask
