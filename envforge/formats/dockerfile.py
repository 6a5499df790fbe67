"""The instructions of somebody else's Dockerfile."""

import io
import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from dockerfile_parse import DockerfileParser
from dockerfile_parse.util import WordSplitter, extract_key_values

from envforge.common.files import display_path, read_text
from envforge.errors import InputError, Place

_MAX_BYTES = 256 * 1024
_MAX_VALUE = 10_000
_HEREDOC = re.compile(r"(?ims)^(RUN|COPY)\b([^\n]*?)<<-?[\"']?(\w+)[\"']?([^\n]*)\n(.*?)^\t*\3$")


@dataclass(frozen=True)
class Instruction:
    name: str
    text: str
    """Without options such as --mount. Variables are expanded, except in RUN, where the shell does that."""
    place: Place
    variables: dict[str, str]
    """Each ARG's default and each ENV, after this instruction."""


def is_dockerfile(path: Path) -> bool:
    return bool(re.fullmatch(r"(?i)(docker|container)file([._-].*)?|.*\.dockerfile", path.name))


def read_instructions(path: Path) -> Iterator[Instruction]:
    text, name = read_text(path, max_bytes=_MAX_BYTES), display_path(path)
    scripts = {text.count("\n", 0, match.start()): match for match in _HEREDOC.finditer(text)}
    # The parser knows no here-documents. Empty lines keep the others' numbers.
    text = _HEREDOC.sub(lambda match: f"{match[1]} :" + "\n" * match[0].count("\n"), text)
    structure = DockerfileParser(fileobj=io.BytesIO(text.encode(errors="replace"))).structure
    if not any(item["instruction"] == "FROM" for item in structure):
        raise InputError(
            "this Dockerfile has no FROM line", "Check that the file is complete.", place=Place(name)
        )
    variables: dict[str, str] = {}
    for item in structure:
        kind, place = item["instruction"], Place(name, item["startline"] + 1)
        value = re.sub(r"^(--[\w-]+(=\S+)?\s+)+", "", item["value"])
        if script := scripts.get(item["startline"]):
            is_shells = re.fullmatch(r"\s*(--\S+\s+)*(\S*sh\s*)?", script[2] + script[4])
            value = script[5] if kind == "RUN" and is_shells else "cat"
        elif kind in ("ARG", "ENV"):
            pairs = _assignments(kind, value, variables, place)
            variables, value = variables | pairs, " ".join(pairs)
        elif value.startswith("["):
            value = _from_json(value)
        elif kind not in ("RUN", "COMMENT"):
            value = WordSplitter(_with_defaults(value, variables), envs=variables).dequote()
        if kind != "COMMENT":
            yield Instruction(kind, value, place, variables)


def _assignments(kind: str, text: str, variables: dict[str, str], place: Place) -> dict[str, str]:
    if kind == "ARG" and "=" not in text:
        return {}
    # A list of paths extends what the base has.
    known = {name: f"${name}" for name in re.findall(r"\$\{?(\w*PATH)\b", text)} | variables
    try:
        pairs = extract_key_values(True, {}, known, _with_defaults(text, variables))
    except ValueError:
        raise InputError(f"this {kind} is not valid", f"Write `{kind} NAME=VALUE`.", place=place) from None
    return {name: value[:_MAX_VALUE] for name, value in pairs}


def _with_defaults(text: str, variables: dict[str, str]) -> str:
    return re.sub(r"\$\{(\w+):?-([^}]*)\}", lambda match: variables.get(match[1]) or match[2], text)


def _from_json(text: str) -> str:
    try:
        return shlex.join(map(str, json.loads(text)))
    except (ValueError, RecursionError):
        return text  # a shell's test
