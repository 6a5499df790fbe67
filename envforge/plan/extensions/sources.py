"""Reading where an extension comes from, in each way that pip lets one write it."""

import posixpath
import re
from pathlib import Path
from urllib.parse import parse_qs

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from envforge.common.redact import redacted
from envforge.plan.extensions.model import Source
from envforge.plan.folders import without_editable, workspace_folder
from envforge.spec.extension import inner_folder
from envforge.spec.project import safe_name
from envforge.spec.validation import Invalid
from envforge.spec.values import public_url

ARCHIVE_SUFFIXES = (".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".zip")
_EXTRAS = r"(?:\[(?P<extras>[\w\s,.-]*)\])?"
_URL = re.compile(rf"(?:(?P<name>[\w.-]+){_EXTRAS}\s*@\s*)?(?P<url>[\w+]+://[^#]*)(?:#(?P<options>.*))?")
_FOLDER = re.compile(rf"(?P<path>[.~/].*?|[^@<>=;]*[/\\].*?){_EXTRAS}")
_HIDE_CREDENTIALS = "Put them under `git_mirrors` in your config."


def parse_source(text: str, workspace: Path) -> Source:
    """Raises Invalid. A name that is only guessed may be replaced by the project's own."""
    text = without_editable(text)
    if re.match(r"(git\+)?(ssh://|git://|[\w-]+@[\w.-]+:(?!//))", text):
        raise Invalid("the image build reaches git only over https", "Write the repository's https URL.")
    if match := _URL.fullmatch(text):
        return _from_url(match)
    if match := _FOLDER.fullmatch(text):
        return _from_folder(match, workspace)
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        requirement = None
    if requirement is None or requirement.url or requirement.marker:
        remedy = "Write ./FOLDER, NAME==VERSION, or a git URL that starts with git+https://."
        raise Invalid(f"`{redacted(text)}` is not the source of an extension", remedy)
    name, extras = canonicalize_name(requirement.name), tuple(sorted(requirement.extras))
    return Source("index", str(requirement.specifier), name, extras=extras)


def _extras(match: re.Match[str]) -> tuple[str, ...]:
    return tuple(sorted(re.findall(r"[\w.-]+", match["extras"] or "")))


def _from_folder(match: re.Match[str], workspace: Path) -> Source:
    remedy = "Name a folder in it, a package on an index, or a git URL."
    folder = workspace_folder(match["path"].strip(), workspace, remedy)
    path = folder.relative_to(workspace).as_posix()
    # A clone's own folder can have any name, so that one is never used.
    return Source("folder", path, "project" if path == "." else safe_name(folder.name), extras=_extras(match))


def _from_url(match: re.Match[str]) -> Source:
    options = {key: values[-1] for key, values in parse_qs(match["options"] or "").items()}
    subdir = inner_folder(options.get("subdirectory", "."))
    named = match["name"] or options.get("egg")
    url = public_url(match["url"].removeprefix("git+"), _HIDE_CREDENTIALS)
    if url.endswith(".whl"):
        raise Invalid("a wheel is compiled already", "List it under `packages.pip`, as NAME @ URL.")
    if url.endswith(ARCHIVE_SUFFIXES):
        guess = re.split(r"/archive/|-v?\d[^/]*$", url)[0]
        return Source(
            "archive", url, safe_name(named or posixpath.basename(guess)), None, subdir, _extras(match)
        )
    url, _, ref = url.partition("@")
    if ref and not re.fullmatch(r"\w[\w./+-]*", ref):
        raise Invalid(f"`{ref}` is not a git reference", "Write a branch, a tag or a commit.")
    name = safe_name(named or posixpath.basename(url.removesuffix(".git").rstrip("/")))
    return Source("git", url, name, ref or None, subdir, _extras(match))


def are_one_project(one: Source, other: Source) -> bool:
    def where(source: Source) -> str:
        return posixpath.normpath(f"{source.location.removesuffix('.git')}/{source.subdir}")

    return one.kind == other.kind != "index" and where(one) == where(other)
