"""Reading where an extension comes from, in each way that pip lets one write it."""

import posixpath
import re
from pathlib import Path
from urllib.parse import parse_qs

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from envforge.common.secrets import redacted
from envforge.formats.locations import (
    ARCHIVE_SUFFIXES,
    NamedUrl,
    classify,
    extra_names,
    has_path_separator,
    is_ssh_or_git_url,
    split_extras,
    split_url,
    without_editable,
)
from envforge.formats.validation import Invalid
from envforge.plan.extensions.model import ExtensionSource
from envforge.plan.folders import workspace_folder
from envforge.spec.extension import inner_folder
from envforge.spec.project import safe_name
from envforge.spec.values import public_url

_HIDE_CREDENTIALS = "Put the credentials under `git_mirrors` in your config."


def parse_source(text: str, workspace: Path) -> ExtensionSource:
    """Raises Invalid. A name that is only guessed may be replaced by the project's own."""
    text = without_editable(text)
    if is_ssh_or_git_url(text):
        raise Invalid("the image build reaches git only over https", "Write the repository's https URL.")
    if (named_url := split_url(text)) and "://" in named_url.url:
        return _from_url(named_url)
    if classify(text) in ("folder", "archive") or has_path_separator(text):
        return _from_folder(text, workspace)
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        requirement = None
    if requirement is None or requirement.url or requirement.marker:
        remedy = "Write ./FOLDER, NAME==VERSION, or a git URL that starts with git+https://."
        raise Invalid(f"`{redacted(text)}` is not the source of an extension", remedy)
    name, extras = canonicalize_name(requirement.name), tuple(sorted(requirement.extras))
    return ExtensionSource("index", str(requirement.specifier), name, extras=extras)


def _from_folder(text: str, workspace: Path) -> ExtensionSource:
    written, extras = split_extras(text)
    folder = workspace_folder(
        written, workspace, "Name a folder in the workspace, a package on an index, or a git URL."
    )
    path = folder.relative_to(workspace).as_posix()
    # The workspace's folder name differs between clones, so it cannot name the extension.
    name = "project" if path == "." else safe_name(folder.name)
    return ExtensionSource("folder", path, name, extras=tuple(sorted(extras)))


def _from_url(named_url: NamedUrl) -> ExtensionSource:
    address, _, fragment = named_url.url.partition("#")
    extras = tuple(sorted(extra_names(named_url.extras)))
    options = {key: values[-1] for key, values in parse_qs(fragment).items()}
    subdir = inner_folder(options.get("subdirectory", "."))
    named = named_url.name or options.get("egg")
    url = public_url(address.removeprefix("git+"), _HIDE_CREDENTIALS)
    if url.endswith(".whl"):
        raise Invalid(
            "a wheel is already compiled, so it cannot be an extension",
            "List the wheel under `packages.pip`, as NAME @ URL.",
        )
    if url.endswith(ARCHIVE_SUFFIXES):
        guess = re.split(r"/archive/|-v?\d[^/]*$", url)[0]
        return ExtensionSource(
            "archive", url, safe_name(named or posixpath.basename(guess)), None, subdir, extras
        )
    url, _, ref = url.partition("@")
    if ref and not re.fullmatch(r"\w[\w./+-]*", ref):
        raise Invalid(f"`{ref}` is not a git reference", "Write a branch, a tag or a commit.")
    name = safe_name(named or posixpath.basename(url.removesuffix(".git").rstrip("/")))
    return ExtensionSource("git", url, name, ref or None, subdir, extras)


def are_one_project(one: ExtensionSource, other: ExtensionSource) -> bool:
    def where(source: ExtensionSource) -> str:
        return posixpath.normpath(f"{source.location.removesuffix('.git')}/{source.subdir}")

    return one.kind == other.kind != "index" and where(one) == where(other)
