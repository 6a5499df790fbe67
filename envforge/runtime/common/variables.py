"""The meaning of `$NAME` and `$$` in a spec's values. `${NAME}` is plain text."""

import re
from typing import Mapping

VARIABLE_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
TOKEN = re.compile(rf"\$(\$|{VARIABLE_NAME})")


def expand(text: str, variables: Mapping[str, str]) -> str:
    return TOKEN.sub(lambda token: "$" if token[1] == "$" else variables.get(token[1], ""), text)
