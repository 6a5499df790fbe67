"""The Jinja templates."""

import json
import re
import shlex
from functools import cache
from pathlib import Path

import jinja2

from envforge.common import layout

_FOLDERS = ("dockerfiles", "compose", "pipelines", "apptainer")
_PACKAGE = Path(__file__).parent.parent
# A wheel has them inside the package; a checkout has them at its top.
ROOT = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent


def _json(value: object) -> str:
    """Also valid YAML, which does not allow a few characters that JSON leaves bare."""
    text = json.dumps(value, ensure_ascii=False)
    return re.sub(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda match: f"\\u{ord(match[0]):04x}", text)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([ROOT / name for name in _FOLDERS]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        optimized=False,  # each template is filled once, so optimising it costs more than it saves
    )
    environment.filters |= {"json": _json, "shell_word": shlex.quote}
    environment.globals["layout"] = layout
    return environment


def fill(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.j2").render(**values)
