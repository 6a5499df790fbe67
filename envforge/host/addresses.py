"""The kinds of address in the machine's settings. No message repeats one, as it may hold a password."""

import re
from typing import Annotated, Any
from urllib.parse import quote

from pydantic import AfterValidator, BeforeValidator

from envforge.common.text import suggest
from envforge.formats.validation import Invalid
from envforge.host.credentials import with_encoded_login, with_netrc_login
from envforge.spec.values import IndexName, Line

APT_ARCHIVES = ("debian", "debian-security", "ubuntu")
_LOOPBACK_URL = re.compile(r"://(\S*@)?(localhost|127(\.\d+){3}|\[::1\])([:/\s]|$)")


def names_loopback(text: str) -> bool:
    return _LOOPBACK_URL.search(text) is not None


def _url(text: str) -> str:
    if not text.startswith(("http://", "https://")):
        raise Invalid("this is not a URL", "Start the URL with https:// or http://.")
    return with_encoded_login(text.rstrip("/"))


def _proxy(text: str) -> str:
    return with_encoded_login(text if "://" in text else f"http://{text}")


def _registry(text: str) -> str:
    name = re.sub("^https?://", "", text).rstrip("/")
    if "@" in name:
        raise Invalid(
            "a registry's password does not go here", "Remove the password, and run `docker login`."
        )
    # Docker takes a first part with neither a dot nor a port for a user of Docker Hub.
    if not re.fullmatch(r"(localhost|[\w-]+(\.[\w-]+)+|[\w.-]+:\d+)(/[a-z0-9]+([._-]+[a-z0-9]+)*)*", name):
        raise Invalid(
            "this is not a registry",
            "Write the registry's host and any path, such as mirror.example.com/hub.",
        )
    return name


def _mapping_of(example: str) -> BeforeValidator:
    def check(value: Any) -> Any:
        if not isinstance(value, dict):
            raise Invalid("this must be a mapping", f"Write pairs such as `{example}`.")
        return value

    return BeforeValidator(check)


def _by_archive(value: Any) -> Any:
    """One URL stands for a site that has each archive under its usual name."""
    if isinstance(value, str):
        site = re.sub("(?<!/)/(debian|ubuntu)$", "", _url(value))
        return {archive: f"{site}/{archive}" for archive in APT_ARCHIVES}
    return value


def _archive(name: str) -> str:
    if name not in APT_ARCHIVES:
        raise Invalid("this is not one of apt's archives", suggest(name, APT_ARCHIVES))
    return name


def _one_word(url: str) -> str:
    """It has to pass through a shell, sed and a sources file."""
    return quote(url, safe="%/:@[]+=")


def _git_prefix(text: str) -> str:
    if not re.fullmatch(r"[^\s'\\]+", text):
        raise Invalid(
            "this is not the start of a git URL", "Write a prefix such as https://git.example.com/."
        )
    return text


def _ending_alike(mirrors: dict[str, str]) -> dict[str, str]:
    """git replaces the prefix letter for letter, so a `/` that ends it must end its replacement too."""
    return {prefix: f"{url}/" if prefix.endswith(("/", ":")) else url for prefix, url in mirrors.items()}


Proxy = Annotated[Line, AfterValidator(_proxy)]
Registry = Annotated[Line, AfterValidator(_registry)]
Url = Annotated[Line, AfterValidator(_url), AfterValidator(with_netrc_login)]
NamedIndexes = Annotated[dict[IndexName, Url], _mapping_of("team: https://mirror.example.com/simple")]
AptMirror = Annotated[
    dict[
        Annotated[str, AfterValidator(_archive)],
        Annotated[Line, AfterValidator(_url), AfterValidator(_one_word)],
    ],
    _mapping_of("debian: https://mirror.example.com/debian"),
    BeforeValidator(_by_archive),
]
GitMirrors = Annotated[
    dict[Annotated[Line, AfterValidator(_git_prefix)], Url],
    _mapping_of("https://git.example.com/: https://mirror.example.com/git/"),
    AfterValidator(_ending_alike),
]
