"""The spec's JSON Schema, for editors."""

from typing import Any

from envforge.spec.model import Spec


def json_schema() -> dict[str, Any]:
    schema = Spec.model_json_schema()
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "envforge spec"}
