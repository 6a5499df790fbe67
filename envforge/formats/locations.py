"""Tells whether a pip-style requirement names a package, a folder, an archive or a URL."""

import re
from dataclasses import dataclass
from typing import Literal

ARCHIVE_SUFFIXES = (".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".zip")
_EXTRAS = r"(?:\[(?P<extras>[\w\s,.-]*)\])?"
_NAMED_URL = re.compile(rf"(?:(?P<name>[\w.-]+){_EXTRAS}\s*@\s*)?(?P<url>(?:[\w+]+://|git\+git@).*)")

LocationKind = Literal["package", "folder", "archive", "host_path", "url"]
"""An archive is a local wheel or source archive. A host path is a Windows path or a `file:` URL."""


@dataclass(frozen=True)
class NamedUrl:
    """`NAME[EXTRAS] @ URL`, or a bare URL."""

    name: str | None
    extras: str | None
    url: str
    """The rest of the text, with any fragment and marker."""


def classify(text: str) -> LocationKind:
    if re.fullmatch(r"[^\s:]+", text) and text.endswith((".whl", *ARCHIVE_SUFFIXES)):
        return "archive"
    if re.match(r"[.~/]|[\w.-]+/", text):
        return "folder"
    if re.match(r"[\w.-]+\\|[A-Za-z]:\\|file:", text):
        return "host_path"
    return "url" if split_url(text) else "package"


def split_url(text: str) -> NamedUrl | None:
    match = _NAMED_URL.fullmatch(text)
    return NamedUrl(match["name"], match["extras"], match["url"]) if match else None


def split_extras(text: str) -> tuple[str, list[str]]:
    """Splits `PATH[a,b]` into the path and the extras."""
    match = re.fullmatch(rf"(?s)(?P<path>.*?){_EXTRAS}", text)
    assert match
    return match["path"].strip(), extra_names(match["extras"])


def extra_names(extras: str | None) -> list[str]:
    return re.findall(r"[\w.-]+", extras or "")


def has_path_separator(text: str) -> bool:
    """A slash in a version, a marker or the URL after `@` does not count."""
    return bool(re.match(r"[^@<>=;]*[/\\]", text))


def is_explicit_path(text: str) -> bool:
    """Whether the text reads as a path even without a leading `./`."""
    return bool(re.match(r"[.~/]|file:|[A-Za-z]:", text))


def is_remote_repository(text: str) -> bool:
    return bool(re.match(r"[\w+]+://|[\w-]+@[\w.-]+:", text))


def is_ssh_or_git_url(text: str) -> bool:
    return bool(re.match(r"(git\+)?(ssh://|git://|[\w-]+@[\w.-]+:(?!//))", text))


def without_editable(line: str) -> str:
    """To pip, what follows `-e` is a URL or a path, and never a package on an index."""
    match = re.fullmatch(r"""(?:-e|--editable)[\s=]*(["']?)(.*)\1""", line.strip())
    if not match:
        return line.strip()
    target = match[2]
    if not target or is_explicit_path(target) or re.match(r".*://|\S+@\S+:", target):
        return target
    return f"./{target}"
