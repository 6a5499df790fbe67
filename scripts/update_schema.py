"""Prints the spec's JSON Schema, with each field's docstring as its description."""

import json

from envforge.formats.validation import Section

# Only here, and before the sections are defined: it parses each one's source, which is slow.
Section.model_config["use_attribute_docstrings"] = True

from envforge.spec.model import Spec  # noqa: E402

schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **Spec.model_json_schema()}
print(json.dumps({**schema, "title": "envforge spec"}, indent=2))
