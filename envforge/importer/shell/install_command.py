"""What a command such as `pip install` names."""

import re
from dataclasses import dataclass, field

INSTALLING = re.compile(
    r"(\S*python\S* -m |uv |sudo )?(pip3?|conda|mamba|micromamba|apt(-get)?) (-\S+ )*(install|create|env)\b"
)


@dataclass
class Installation:
    is_pip: bool
    folders: list[str] = field(default_factory=list)
    """Each perhaps with extras."""
    files: list[str] = field(default_factory=list)
    """Those that list packages."""
    others: list[str] = field(default_factory=list)
    """Packages, and the values of options."""


def read_installation(words: list[str]) -> Installation:
    verb = next((index for index, word in enumerate(words) if word in ("install", "create", "env")), 0)
    result = Installation(is_pip=any("pip" in word for word in words[:verb]))
    of_a_file = r"-[qUv]*r|--requirement" if result.is_pip else r"-f|--file"
    of_a_folder = r"-[qUv]*e|--editable"
    rest = [word for word in words[verb + 1 :] if words[verb] != "env" or word not in ("create", "update")]
    # An option may be joined to its value.
    joined = re.compile(rf"(--[\w-]+)=(.+)|(?!--)({of_a_file}|{of_a_folder})(.+)")
    rest = [part for word in rest for part in _taken_apart(word, joined)]
    for before, word in zip(["", *rest], rest, strict=False):
        if word.startswith("-"):
            continue
        is_path = re.fullmatch(of_a_folder, before) or re.match(r"\.|[^:]*/", word)
        if "://" not in word and re.fullmatch(of_a_file, before):
            result.files.append(word)
        elif "://" not in word and result.is_pip and is_path:
            result.folders.append(word)
        else:
            result.others.append(word)
    return result


def _taken_apart(word: str, joined: re.Pattern[str]) -> list[str]:
    match = joined.fullmatch(word)
    return [part for part in match.groups() if part] if match else [word]
