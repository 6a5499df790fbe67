"""The spec while an import adds to it. It is planned with no index, and written only at the end."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn

from envforge.common.encoding import Decoded, decode
from envforge.common.files import display_path, read_decoded, read_text, with_line_feeds, write_text
from envforge.errors import Impossible, InputError, Place
from envforge.formats.yaml_text import flow_text
from envforge.formats.yaml_tree import USUAL_LIMITS, parse_yaml
from envforge.importer.spec_text import with_value
from envforge.plan.model import LockedVersions, Plan
from envforge.plan.planner import make_plan
from envforge.plan.starter import is_starter
from envforge.spec.cuda import AUTO, CudaSpec
from envforge.spec.framework import FrameworkSpec
from envforge.spec.project import Project, project_of, safe_name
from envforge.spec.variants import expand

_NEW = """\
# `envforge plan` shows what this chooses; `envforge build` builds and verifies it.
version: 1
name: "{name}"
"""
_GUESS = re.compile(r"(?m)^(\w+): *[\"']?([\w.]+)[\"']?  # import guessed ([\w.]+)$")


class _NeedsIndex(Exception):
    pass


class _NoCatalog:
    def files(self, *_: Any, **__: Any) -> NoReturn:
        raise _NeedsIndex

    file_at = facts = files


@dataclass(frozen=True)
class Draft:
    path: Path
    text: str

    @classmethod
    def at(cls, path: Path) -> "Draft":
        if path.exists():
            return cls(path, read_text(path, max_bytes=USUAL_LIMITS.file_bytes))
        return cls(path, _NEW.format(name=safe_name(path.parent.resolve().name)))

    @property
    def is_starter(self) -> bool:
        """Whether it is as `init` wrote it, so that its versions are nobody's choice."""
        return is_starter(self.path, self.text)

    def with_value(self, path: Sequence[str], value: str | list[Any]) -> "Draft":
        return (
            replace(self, text=with_value(self.text, display_path(self.path), path, value)) if value else self
        )

    def in_long_form(self, key: str, inner: str, value: str) -> "Draft":
        """For a top-level key whose short form is that one value."""
        line = re.compile(rf"(?m)^{key}:.*")
        return replace(
            self, text=line.sub(lambda _: f"{key}: {flow_text({inner: value})}", self.text, count=1)
        )

    def guesses(self) -> set[str]:
        """The top-level keys that still have the version which an import guessed."""
        return {match[1] for match in _GUESS.finditer(self.text) if match[2] == match[3]}

    def marked(self, key: str, *, is_guess: bool) -> "Draft":
        """The comment repeats the version, so that it does not hold for one that the user writes."""
        line = re.compile(rf"(?m)^({key}: *[\"']?([\w.]+)[\"']?)(?:  # import guessed [\w.]+)?$")
        return replace(self, text=line.sub(r"\1  # import guessed \2" if is_guess else r"\1", self.text))

    def project(self) -> Project:
        """A matrix is stood for by its first variant that can exist."""
        whole = project_of(parse_yaml(self.text, display_path(self.path)), self.path)
        variants = [variant.projects[0] for variant in expand(whole)[0]]
        return next(filter(_can_exist, variants), variants[0]) if whole.spec.matrix else variants[0]

    def plan(self) -> Plan:
        return _plan(self.project())

    def save(self) -> bool:
        """Tells whether the file changed. It keeps its line ends and its encoding."""
        saved = read_decoded(self.path) if self.path.exists() else Decoded()
        if self.text == with_line_feeds(saved.text):
            return False
        data = self._encoded_like(saved)
        if len(data) > USUAL_LIMITS.file_bytes:
            cause = f"the spec would be larger than the limit of {USUAL_LIMITS.file_bytes // 1024} KiB"
            raise InputError(cause, "Import fewer files.")
        return write_text(self.path, data)

    def _encoded_like(self, saved: Decoded) -> bytes:
        """Only bytes that will be read as this text again."""
        with contextlib.suppress(UnicodeEncodeError):
            data = saved.encode(self.text)
            if (again := decode(data)) and with_line_feeds(again.text) == self.text:
                return data
        remedy = "Save the spec as UTF-8, and import again. envforge did not change the spec."
        raise InputError(
            "the spec's encoding cannot represent the new text", remedy, place=Place(display_path(self.path))
        )


def _plan(project: Project) -> Plan:
    try:
        return make_plan(project, LockedVersions(), _NoCatalog())
    except _NeedsIndex:
        return make_plan(_with_known_build(project), LockedVersions(), _NoCatalog())


def _can_exist(project: Project) -> bool:
    try:
        _plan(project)
    except InputError as error:
        return not isinstance(error, Impossible)
    return True


def _with_known_build(project: Project) -> Project:
    """Only an index can judge a build that the data lacks. With another, the rest is still checked."""
    assert project.spec.framework
    name, _ = project.spec.framework
    cuda = project.spec.cuda and CudaSpec()
    changes = {name: FrameworkSpec(), "cuda": cuda, "cudnn": AUTO, "base": None, "compiler": "gcc"}
    return replace(project, spec=project.spec.model_copy(update=changes))
