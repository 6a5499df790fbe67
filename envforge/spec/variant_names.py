"""A variant is named by its own values alone, so that adding another never renames it."""

from collections.abc import Iterator

from pydantic import BaseModel

from envforge.common.hashing import digest
from envforge.spec.cuda import AUTO, NONE
from envforge.spec.model import Spec

CPU = "cpu"
FROM_SOURCE = "from-source"


def name_parts(spec: Spec) -> tuple[str, ...]:
    """For the keys that it sets. None is the name of a folder in a build context."""
    return tuple(_parts(spec))


def _parts(spec: Spec) -> Iterator[str]:
    given = spec.model_fields_set
    if spec.python:
        yield f"py{spec.python}"
    if spec.framework:
        name, framework = spec.framework
        source = framework.source if framework.kind in ("conda-forge", "nightly") else None
        yield _joined(name + _number(framework.version), source, _rest(framework, "source" if source else ""))
    if "cuda" in given:
        yield _joined("cu" + _number(spec.cuda.version), _rest(spec.cuda)) if spec.cuda else CPU
    if "cudnn" in given:
        yield "no-cudnn" if spec.cudnn == NONE else "cudnn" + _number(spec.cudnn)
    if "compiler" in given:
        yield spec.compiler
    if "build_from_source" in given:
        yield _joined(FROM_SOURCE, _rest(spec.build_from_source)) if spec.build_from_source else "prebuilt"


def _number(version: str) -> str:
    return f"-{version}" if version in (AUTO, "latest") else version


def _rest(section: BaseModel, shown: str = "") -> str | None:
    """Stands for the settings that the name does not show. A later release's new keys do not change it."""
    rest = section.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude={"version", shown})
    return digest(rest)[:6] if rest else None


def _joined(*words: str | None) -> str:
    return "-".join(filter(None, words))
