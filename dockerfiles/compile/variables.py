"""The meaning of `$NAME` and `$$` in a build's `env`."""

from __future__ import annotations

import re


def expanded(value: str, variables: dict[str, str]) -> str:
    return re.sub(
        r"\$\$|\$([A-Za-z_][A-Za-z0-9_]*)", lambda m: variables.get(m[1], "") if m[1] else "$", value
    )
