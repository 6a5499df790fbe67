"""Writes YAML so that compose reads each value as it was meant."""

import re
from typing import Any

import yaml


def literal(text: str) -> str:
    """Keeps compose from expanding what is in the text."""
    return text.replace("$", "$$")


class Reset:
    """Takes a key of compose.yaml away in an override."""


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        # compose reads YAML 1.2, where more things look like numbers than PyYAML knows of.
        plain = re.fullmatch(r"[A-Za-z/][\w./:=-]*", data, re.ASCII)
        return self.represent_scalar("tag:yaml.org,2002:str", data, None if plain else '"')


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(Reset, lambda dumper, _: dumper.represent_sequence("!reset", []))


def dump(content: dict[str, Any]) -> str:
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**16)
