import json
import re

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support.cli import REPOSITORY, write
from support.plans import plan_of, texts

from envforge.frameworks.data import framework_facts, own_releases
from envforge.plan.compat_data import cuda_facts, toolchain
from envforge.spec.project import safe_name

SPEC = "# 我的环境\nname: ops\npython: 3.10\ntorch: 2.10\n"
AS_PEOPLE_SAVE_IT = {
    "plain": SPEC.encode(),
    "CRLF": SPEC.replace("\n", "\r\n").encode(),
    "byte order mark": SPEC.encode("utf-8-sig"),
    "UTF-16": SPEC.encode("utf-16"),
    "GBK": SPEC.encode("gbk"),
    "document marks": f"---\n{SPEC}...\n".encode(),
    "quoted": b"name: ops\npython: '3.10'\ntorch: \"2.10\"",
    "JSON": b'{"name": "ops", "python": 3.10, "torch": 2.10}',
    "empty sections": f"{SPEC}packages:\ntests:\ncuda: none\nbuild_from_source: false\n".encode(),
}


@pytest.mark.parametrize("form", AS_PEOPLE_SAVE_IT)
def test_versions_stay_as_typed(cli, form):
    write("envforge.yaml", AS_PEOPLE_SAVE_IT[form])
    framework = {"name": "torch", "version": "2.10.0"}
    assert json.loads(cli("plan", "--json").ok().out) == {
        "environments": [
            {"name": "ops", "python": "3.10", "framework": framework, "cuda": None, "cudnn": None}
        ]
    }


def test_a_cudnn_keeps_its_last_zero(cli):
    write("envforge.yaml", "cuda: 12.4\ncudnn: 9.10")
    assert json.loads(cli("plan", "--json").ok().out)["environments"][0]["cudnn"].startswith("9.10.")


def test_plan_shows_extensions_overrides_and_indexes(cli):
    write("ops/setup.py", "from setuptools import setup\nsetup(name='my-ops')")
    write(
        "envforge.yaml",
        """
        torch: 2.6
        extensions:
          - ./ops
          - flash-attn==2.7.4
          - {source: "git+https://example.com/k", ref: v1, subdir: py, build_type: debug}
        packages:
          override: {numpy: "<2", opencv-python: none, six: any}
          indexes: {ort: {url: "https://example.com/simple", packages: [onnxruntime-gpu>=1.20]}}
        """,
    )
    table = " ".join(cli("plan").ok().out.split())
    for row in (
        "extension my-ops ./ops compiled as relwithdebinfo; editable",
        "override numpy <2 overrides every other pin",
        "override opencv-python none left out",
        "index ort https://example.com/simple used only for onnxruntime-gpu",
    ):
        assert row in table
    (environment,) = json.loads(cli("plan", "--json").ok().out)["environments"]
    sources = ["./ops", "flash-attn==2.7.4", "https://example.com/k at v1, in py"]
    assert list(environment["extensions"].values()) == sources
    assert environment["overrides"] == {"numpy": "<2", "opencv-python": "none", "six": "any"}
    assert environment["indexes"] == {"ort": "https://example.com/simple"}


def test_plan_says_why(cli):
    write("any name.txt", "torch: 2.1")
    rows = [re.split(r"\s{2,}", line) for line in cli("plan", "any name.txt").ok().out.splitlines()]
    assert ["torch", "2.1.2 (CPU, wheel)", "the newest known 2.1.x release"] in rows
    assert ["numpy", "numpy<2", "torch 2.1.2: it was built for NumPy 1"] in rows


@pytest.mark.parametrize("framework", ["torch", "paddle"])
def test_init_writes_a_spec_that_plans_and_never_overwrites(cli, workspace, framework):
    cli("init", "--framework", framework).ok()
    environment = cli("plan", "--json").ok().environment
    assert (environment["name"], environment["framework"]["name"]) == ("my-ops", framework)
    write("envforge.yaml", "mine")
    assert cli("init").status == 2
    assert (workspace / "envforge.yaml").read_text() == "mine"


def test_every_combination_that_versions_lists_plans(cli):
    for name in ("torch", "paddle"):
        rows = [re.split(r"\s{2,}", line) for line in cli("versions", name).ok().out.strip().splitlines()[1:]]
        assert len(rows) == len(own_releases(name))
        for version, pythons, *_, builds in rows:
            for python in pythons.split():
                for build in re.findall(r"(?:^|, )(cpu|[\d.]+)", builds):
                    # Paddle 2.5.0 and 2.5.1 run only on an old base.
                    cuda = f"cuda: {{version: {build}, from: conda-forge}}\nbase: debian:11"
                    plan = plan_of(f"python: {python}\n{name}: {version}\n{cuda}")
                    assert (plan.framework.version, plan.framework.compute_platform) == (version, build)


def test_the_data_names_its_sources():
    data = (toolchain(), cuda_facts(), framework_facts("torch"), framework_facts("paddle"))
    assert all(facts.sources for facts in data)


def documented_specs():
    pages = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/**/*.md"))]
    blocks = [b for page in pages for b in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)]
    files = [REPOSITORY / "envforge.yaml", *sorted(REPOSITORY.glob("examples/*/envforge.yaml"))]
    return [block for block in blocks if "config.yaml" not in block] + [file.read_text() for file in files]


@pytest.mark.parametrize("spec", documented_specs(), ids=lambda spec: spec.splitlines()[0][:30])
def test_documented_specs_plan_and_fit_the_schema(cli, spec):
    write("requirements.txt", "einops")
    write("pyproject.toml", "[project]\nname = 'a'\noptional-dependencies.dev = ['pytest']")
    write("envforge.yaml", spec)
    cli("plan").ok()
    jsonschema.validate(yaml.safe_load(spec), json.loads(cli("schema").out))


@given(st.text(max_size=80))
def test_any_folder_name_is_valid_for_docker_and_compose(text):
    assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", safe_name(text))
    assert len(safe_name(text)) <= 48


def test_names_stay_readable_and_apart():
    assert [safe_name(text) for text in ("My Ops_v2", "Café", ".hidden")] == ["my-ops-v2", "cafe", "hidden"]
    assert safe_name("项目") != safe_name("模型")


@pytest.mark.parametrize(
    ("compiler", "cxx", "request_text"),
    [("gcc", "g++", "gxx 13.*"), ("gcc-12", "g++", "gxx 12.*"), ("clang", "clang++", "clangxx 19.*")],
)
def test_a_conda_compiler(workspace, compiler, cxx, request_text):
    plan = plan_of(f"torch: 2.6\ncompiler: {compiler}")
    assert plan.compiler.cxx == cxx
    assert request_text in texts(plan.requests.conda)


def test_a_requirements_file_is_read_as_pip_reads_it_but_the_spec_wins(workspace):
    lines = [
        "--extra-index-url https://example.com/cu118",
        "torch==2.0.1+cu118  # for the server",
        "torchvision==0.15.2",
        "-r more/base.txt",
        "scipy>=1.10 \\\n    --hash=sha256:00",
        "einops==0.6.0",
    ]
    write("requirements.txt", "\r\n".join(lines).encode("utf-16"))
    write("more/base.txt", "tqdm; python_version >= '3'\n-c caps.txt")
    write("more/caps.txt", "pillow<11")
    plan = plan_of("torch: 2.6.0\npackages: {pip: [einops==0.8.0], files: requirements.txt}")
    users = [request for request in plan.requests.pip if request.place]
    assert texts(users) == ["einops==0.8.0", 'tqdm; python_version >= "3"', "scipy>=1.10", "einops"]
    assert texts(plan.requests.pip_constraints) == ["pillow<11"]
    assert plan.framework.companions == ("torchvision",)
    assert (
        "requirements.txt:2:1: `torch==2.0.1+cu118` is replaced by the version that the spec chooses"
        in plan.notes
    )


@pytest.mark.parametrize(
    ("pip", "conda", "notes"),
    [
        ("torch==2.6.0", "python=3.11", 0),
        ("torch==2.6", "python>=3.9", 0),
        ("torch>=2.0,<3 ; sys_platform == 'linux'", "pytorch=2.6", 0),
        ("torch~=2.5.0", "python=3.10", 2),
        ("torch==2.6.0+cu118", "pytorch=2.6.0=cuda*", 2),
        ("torch @ https://example.invalid/torch-2.6.0.whl", "python=3.11.4", 2),
    ],
)
def test_only_a_line_that_the_specs_choice_does_not_meet_gets_a_note(workspace, pip, conda, notes):
    write("requirements.txt", pip)
    write("environment.yml", f"dependencies: ['{conda}']")
    plan = plan_of("python: 3.11\ntorch: 2.6.0\npackages: {files: [requirements.txt, environment.yml]}")
    assert sum("is replaced by" in note for note in plan.notes) == notes


def test_an_environment_file_keeps_to_conda_forge(workspace):
    write(
        "environment.yml",
        "channels: [pytorch, defaults]\ndependencies:\n- python=3.8\n- pytorch::pytorch=1.12\n- cpuonly\n"
        "- ffmpeg=6.1=h123_0\n- pip:\n  - einops\n",
    )
    plan = plan_of("python: 3.11\ntorch: 2.6.0\npackages: {files: [environment.yml]}")
    placed = [request for request in plan.requests.conda + plan.requests.pip if request.place]
    assert texts(r for r in placed if r.place.file == "environment.yml") == ["ffmpeg 6.1.*", "einops"]
    assert set(plan.requests.channels) == {"conda-forge"}


@pytest.mark.parametrize(
    ("in_spec", "in_file", "kept"),
    [
        ("pip: [PyYAML]", "pyyaml==6.0.1", "pyyaml==6.0.1"),
        ("pip: ['requests[socks]']", "requests==2.28.0", "requests==2.28.0"),
        ("pip: [requests==2.31.0]", "requests[socks]==2.28.0", "requests[socks]"),
        ("conda: [graphviz=12]", "graphviz", "graphviz"),
    ],
)
def test_only_a_version_in_the_spec_overrules_a_file_and_only_its_version(workspace, in_spec, in_file, kept):
    write("requirements.txt", in_file)
    assert texts(plan_of(f"packages: {{{in_spec}, files: requirements.txt}}").requests.pip)[-1] == kept


def test_an_environment_file_gives_the_python_that_the_spec_leaves_open(workspace):
    write(
        "e.yml", "channels: bioconda\ndependencies: [python=3.9, 'libblas=*=*mkl', blas=1.0=mkl, pip: einops]"
    )
    plan = plan_of("torch: latest\npackages: {files: e.yml}")
    assert (plan.python, plan.framework.version, plan.notes) == ("3.9", "2.8.0", ())
    assert texts(plan.requests.conda)[-2:] == ["libblas * *mkl", "blas ==1.0 mkl"]
    assert (texts(plan.requests.pip)[-1], plan.requests.channels[-1]) == ("einops", "bioconda")


def test_apts_headers_come_with_a_note_unless_the_compiler_is_apts(workspace):
    assert "`compiler: system`" in plan_of("packages: {apt: [libsndfile1-dev]}").notes[0]
    assert plan_of("compiler: system\npackages: {apt: [libsndfile1-dev]}").notes == ()


def test_extras_that_name_each_other_keep_their_markers(workspace):
    extras = """all = ["ours[win]; os_name == 'nt'", "Ours[all,dev]"]\nwin = ["pywin32"]\ndev = ["pytest"]"""
    write(
        "pyproject.toml",
        f"[project]\nname = 'ours'\ndependencies = ['six']\n[project.optional-dependencies]\n{extras}",
    )
    requests = plan_of("packages: {pip: ['.[all]']}").requests
    assert texts(requests.pip)[-3:] == ["six", 'pywin32; os_name == "nt"', "pytest"]
