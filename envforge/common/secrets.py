"""Recognises passwords and tokens, and keeps them out of all that envforge prints or logs."""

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


_SERVICES = frozenset(
    re.split(
        r"\s+",
        "access account admin anthropic api app auth aws azure bearer bot ci claude client cohere comet "
        "dashscope database db deepseek deploy discord docker encryption ftp gemini gh git github gitlab "
        "google groq hf hub huggingface kaggle licence license login mail minio mistral mlflow modelscope "
        "mongo mysql neptune ngc npm oauth openai openrouter oss personal pg postgres private proxy pypi "
        "redis refresh registry root s3 secret service session signing slack smtp ssh subscription swanlab "
        "telegram wandb",
    )
)
# What comes before `token` where it is a unit of text.
_OF_TEXT = re.compile(
    r"pad|[be]o[sdt]|unk|sep|cls|mask|special|start|end|stop|max|min|num|n|new|per|next|first|last|image|img"
    r"|video|audio|patch|class|instance|placeholder|initializer|modifier|trigger|prompt|text|blank|context"
)
_PASSWORD = re.compile(r"\w*(password|passwd|passphrase|apikey|accesskey|secretkey|authtoken)|secret|sshpass")
# What comes last in the name of something that only describes a secret.
_DESCRIPTION = re.compile(
    r"file|path|dir|name|ids?|len|length|size|type|ur[il]|env|var|stdin|limit|count|budget|ttl|timeout|mode"
)


def is_secret_name(name: str, *, is_option: bool = False) -> bool:
    """Options are judged more strictly, since programs have many such as --pad_token."""
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name[-200:]).lower())
    if not words or (_DESCRIPTION.fullmatch(words[-1]) and words[-3:] != ["access", "key", "id"]):
        return False
    for index, word in enumerate(words):
        word, before = word.rstrip("0123456789"), words[max(index - 1, 0) : index]
        is_last = index == len(words) - 1
        if _PASSWORD.fullmatch(word) or (is_last and word in ("auth", "authorization", "credentials")):
            return True
        if word in ("token", "key", "pass", "pwd", "pat") and _SERVICES.intersection(before):
            return True
        if word in ("token", "pass") and len(words) == 1:
            return True
        if word == "token" and is_last and not any(map(_OF_TEXT.fullmatch, before)):
            return not is_option or "." in name or bool(_SERVICES.intersection(words))
    return False
