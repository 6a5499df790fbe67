"""Keeps passwords and tokens out of all that envforge prints or logs."""

import json
import re
from collections.abc import Iterable
from urllib.parse import quote_plus

CONDA_TOKEN = r"(?<=/t/)[\w-]{8,}(?=/)"
_URL_CREDENTIALS = re.compile(rf"(?<=://)[^/\s]+@|{CONDA_TOKEN}")
_SHORTEST_SECRET = 6  # a shorter one would be found in ordinary words and numbers
_secrets: dict[str, re.Pattern[str]] = {}


def keep_secret(secrets: Iterable[str]) -> None:
    """Has `redacted` hide these wherever they stand, with any of their characters escaped or as %XX."""
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            _secrets[secret] = re.compile("".join(map(_spellings, secret)))


def _spellings(character: str) -> str:
    encoded = "".join(f"%{byte:02x}" for byte in character.encode())
    # Each only once, or a text that nearly matches would take exponential time.
    forms = {character, f"\\{character}", json.dumps(character)[1:-1], quote_plus(character), encoded}
    forms.add(encoded.upper())
    return f"(?:{'|'.join(map(re.escape, sorted(forms, key=len, reverse=True)))})"


def redacted(text: str) -> str:
    """The text without this machine's secrets, or the user names, passwords and conda tokens of any URL."""
    for secret in sorted(_secrets, key=len, reverse=True):
        text = _secrets[secret].sub("***", text)
    return _URL_CREDENTIALS.sub(lambda match: "***@" if match[0].endswith("@") else "***", text)
