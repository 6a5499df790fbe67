"""The lock and the rendered files of a matrix."""

import json
from pathlib import Path

import yaml
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from packageurl import PackageURL
from support.cli import REPOSITORY, execute, snapshot, write
from support.packages import locked
from support.rendered import without_defaults

TWO = "name: ops\nmatrix: {python: [3.10, 3.11]}\n"
FOLDER = Path(".devcontainer")


def locked_variants():
    return list(yaml.safe_load(Path("envforge.lock").read_text())["environments"])


def test_each_variant_has_a_devcontainer_that_finds_the_workspace(rendered, workspace):
    (workspace / "data").mkdir()
    rendered(TWO + "container: {mounts: [./data:/data]}").ok()
    assert sorted(path.name for path in FOLDER.iterdir()) == [
        ".clang-format",
        ".gitattributes",
        ".gitignore",
        "envforge.json",
        "envforge.schema.json",
        "py3.10",
        "py3.11",
    ]
    config = json.loads((FOLDER / "py3.10/devcontainer.json").read_text())
    assert (config["name"], config["initializeCommand"]) == (
        "ops py3.10",
        ["sh", ".devcontainer/py3.10/initialize.sh"],
    )
    volumes = yaml.safe_load((FOLDER / "py3.10/compose.yaml").read_text())["services"]["dev"]["volumes"]
    assert (volumes[0], volumes[3]["source"]) == ("../..:/workspace", "../../data")
    names = {
        yaml.load(path.read_text(), yaml.BaseLoader)["name"] for path in FOLDER.glob("*/compose.local.yaml")
    }
    assert len(names) == 2  # and so two cache volumes


def test_what_variants_share_is_in_the_lock_once(rendered, cli):
    rendered(TWO).ok()
    assert locked_variants() == ["py3.10", "py3.11"]
    assert Path("envforge.lock").read_text().count("tools: *same-") == 1
    assert cli("render", "--locked").ok().out == "The files are up to date.\n"


def test_only_leaves_the_other_variants_as_they_are(rendered, cli):
    rendered(TWO).ok()
    before = snapshot(FOLDER / "py3.10")
    rendered(TWO + "packages: {pip: [six]}", "--only=py3.11").ok()
    assert snapshot(FOLDER / "py3.10") == before
    assert "six" not in locked("pip", variant="py3.10")
    assert "six" in locked("pip", variant="py3.11")
    cli("render", "--locked", "--only=py3.11").ok()
    assert "This is the variant py3.10." in cli("render", "--locked").err
    cli("render").ok()  # its files are still known as ours


def test_a_variant_that_is_gone_takes_its_files_along_but_not_yours(rendered, workspace):
    rendered("name: ops\npython: 3.11").ok()
    plain = snapshot(workspace)
    assert "it lacks py3.10" in rendered(TWO, "--locked").err
    rendered(TWO).ok()
    assert not (FOLDER / "devcontainer.json").exists()
    mine = write(FOLDER / "py3.10/notes.txt", "mine")
    rendered("name: ops\nmatrix: {python: [3.11]}").ok()
    assert (list(mine.parent.iterdir()), locked_variants()) == ([mine], ["py3.11"])
    mine.unlink()
    rendered("name: ops\npython: 3.11").ok()
    assert snapshot(workspace) == plain


def test_what_the_user_passes_through_means_the_same_in_a_variant(rendered):
    rendered("""
matrix: {python: [3.11]}
container:
  compose: {env_file: [../.env, {path: /a}], volumes: ["./x:/x", "named:/n", {type: bind, source: y}]}
devcontainer: {name: Mine, features: {./feature: {}, example.com/f: {}}}
""").ok()
    service = yaml.safe_load((FOLDER / "py3.11/compose.yaml").read_text())["services"]["dev"]
    assert service["env_file"] == ["../../.env", {"path": "/a"}]
    assert service["volumes"][3:] == ["../x:/x", "named:/n", {"type": "bind", "source": "../y"}]
    config = json.loads((FOLDER / "py3.11/devcontainer.json").read_text())
    assert (config["name"], list(config["features"])) == ("Mine py3.11", ["../feature", "example.com/f"])


def test_the_overrides_of_a_variant_that_a_teammate_removed_stay_ignored_and_then_go(rendered, cli):
    rendered(TWO).ok()
    stray = FOLDER / "py3.10/compose.local.yaml"
    text = stray.read_text()
    write(FOLDER / "py3.10/devcontainer.json", "{}")
    write("envforge.yaml", "name: ops\nmatrix: {python: [3.11]}")
    assert "no longer has py3.10" in cli("lock", "--locked").err
    assert "devcontainer.json is no longer rendered, but it is kept" in cli("render").ok().err
    write(stray, text)
    execute("git", "init").ok()
    execute("git", "check-ignore", stray).ok()
    assert cli("render").ok().out == f"removed: {stray}\n"


def test_the_editors_files_serve_every_variant(rendered):
    result = rendered("""
matrix: {torch: [2.6.0], paddle: [3.3], cuda: [none, 12.4], exclude: [{torch: 2.6, cuda: none}]}
launch:
  - {name: kernel, debugger: cuda-gdb, program: a.py}
  - {name: train, launcher: paddle, program: a.py}
  - {name: paths, program: a.py, env: {LIBRARY_PATH: "/x:$CUDA_HOME"}}
""").ok()
    assert "this entry is left out of the variants that have no cuda-gdb" in result.err
    entries = json.loads(Path(".vscode/launch.json").read_text())["configurations"]
    assert {
        entry["name"]: entry.get("env", {}).get("LIBRARY_PATH") for entry in without_defaults(entries)
    } == {
        "kernel": None,
        "train": None,
        "paths (as in torch2.6.0-cu12.4)": "/x:${env:CUDA_HOME}",
        "paths (as in paddle3.3-cpu)": "/x",
    }
    includes = Path(".vscode/c_cpp_properties.json").read_text()
    assert all(folder in includes for folder in ("torch/include", "paddle/include", "cuda/include"))


def test_the_sbom_is_valid_and_has_every_locked_hash(cli):
    for name in ("source.yaml", "source.lock"):
        write(name, (REPOSITORY / "tests/offline/released/1" / name).read_bytes())
    text = cli("sbom", "source.yaml").ok().out
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    components = json.loads(text)["components"]
    assert len({component["bom-ref"] for component in components}) == len(components)
    found = {
        (PackageURL.from_string(one["purl"]).type, one["version"], one["hashes"][0]["content"])
        for one in components
        if "hashes" in one
    }
    assert found > {
        (kind, package["version"], package["sha256"])
        for section, kind in (("tools", "conda"), ("conda", "conda"), ("pip", "pypi"))
        for package in locked(section, "source.lock").values()
    }
    write("source.yaml", "python: 3.9")
    assert "the lock is missing or stale" in cli("sbom", "source.yaml").err
