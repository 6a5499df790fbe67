"""The schema that editors complete a spec from."""

import json
import shutil
import sys
from pathlib import Path

import jsonschema
import pytest
from support.cli import REPOSITORY, execute, write


def outline(schema):
    """What does not depend on pydantic's release."""
    return {
        (name, key, value.get("description"), json.dumps(value.get("default")))
        for name, section in {"": schema, **schema["$defs"]}.items()
        for key, value in section.get("properties", {}).items()
    }


def test_it_is_the_models(cli):
    fresh = execute(sys.executable, REPOSITORY / "scripts/update_schema.py").ok().out
    assert outline(json.loads(cli("schema").out)) == outline(json.loads(fresh)), "run `make schema`"


@pytest.mark.parametrize("spec", [{"pyton": 3.11}, {"torch": {"versoin": 2}}, {"tests": [{"name": "a"}]}])
def test_the_schema_refuses_typos(cli, spec):
    assert not jsonschema.Draft202012Validator(json.loads(cli("schema").out)).is_valid(spec)


def test_the_editor_is_given_it_beside_the_users_own(cli):
    released = Path(__file__).with_name("released") / "1"
    shutil.copy(released / "torch.yaml", "gpu.yaml")
    shutil.copy(released / "torch.lock", "gpu.lock")
    write(".vscode/settings.json", '{"yaml.schemas": {"theirs.json": "*.cfg"}}')
    cli("render", "gpu.yaml", "--locked").ok()
    schemas = json.loads(Path(".vscode/settings.json").read_text())["yaml.schemas"]
    assert schemas.pop("theirs.json") == "*.cfg"
    assert [(Path(path).read_text(), spec) for path, spec in schemas.items()] == [
        (cli("schema").out, "gpu.yaml")
    ]
