"""The spec's JSON Schema. `make schema` writes it, so no new pydantic changes what is rendered."""

from pathlib import Path

SCHEMA_FILE = Path(__file__).with_name("envforge.schema.json")
