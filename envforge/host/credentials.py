"""The user names, passwords and tokens in the URLs of the machine's settings."""

import base64
import netrc
import os
import re
from urllib.parse import quote, unquote, unquote_to_bytes

from envforge.common.files import with_home
from envforge.common.secrets import CONDA_TOKEN

# The second form is of a password with a bare `/`, `?` or `#`, whose start cannot be taken for a port.
_LOGIN = re.compile(r"(\w+://)([^/?#]*|[^/?#:\[]*:(?!\d*(?:/|$)).*)@(.*)")
_USER_NAME_LENGTH = 20  # a longer one is a token


def split_login(url: str) -> tuple[str, str]:
    """`user:password` as it is written, if there is one, and the URL without it."""
    match = _LOGIN.fullmatch(url)
    return (match[2], match[1] + match[3]) if match else ("", url)


def host_of(url: str) -> str:
    """With its port, if it names one."""
    return re.split("[/?#]", split_login(url)[1].partition("://")[2])[0].lower()


def login_of(url: str) -> tuple[str, str] | None:
    """The user and the password with a character for each byte, which is how requests takes them."""
    user, colon, password = split_login(url)[0].partition(":")
    return (unquote(user, "latin-1"), unquote(password, "latin-1")) if user or colon else None


def with_encoded_login(url: str) -> str:
    """pip, uv, apt and git each read a different set of bare characters, but all of them read %40."""
    login, bare = split_login(url)
    return _with_login(bare, *map(unquote_to_bytes, login.split(":", 1))) if login else url


def with_netrc_login(url: str) -> str:
    """Only an entry for the URL's own host counts: a `default` one would be sent to every mirror."""
    if login_of(url):
        return url
    try:
        hosts = netrc.netrc(with_home(os.environ.get("NETRC") or "~/.netrc")).hosts
    except (OSError, ValueError, netrc.NetrcParseError):
        return url  # pip does without it too
    name = re.sub(r":\d+$", "", host_of(url))
    user, account, password = hosts.get(name, ("", "", "")) if name != "default" else ("", "", "")
    return _with_login(url, (user or account or "").encode(), password.encode()) if password else url


def _with_login(url: str, *parts: bytes) -> str:
    return url.replace("://", f"://{':'.join(quote(part, safe='') for part in parts)}@", 1)


def secrets_in(url: str) -> list[str]:
    """What a tool may print of its credentials, outside any URL."""
    user, _, password = map(unquote, split_login(url)[0].partition(":"))
    token = user if not password or len(user) > _USER_NAME_LENGTH else ""
    encoded = _basic_header(url).removeprefix("Basic ")
    return list(filter(None, [password, token, encoded, *re.findall(CONDA_TOKEN, f"{url}/")]))


def traces_of(url: str) -> list[str]:
    """Texts that show its credentials in a file. A bare password will not do: it may be a common word."""
    login = split_login(url)[0]
    is_secret = ":" in login or len(login) > _USER_NAME_LENGTH
    logins = [f"//{login}@{host_of(url)}", _basic_header(url)] if is_secret else []
    return [*logins, *(f"/t/{token}/" for token in re.findall(CONDA_TOKEN, f"{url}/"))]


def _basic_header(url: str) -> str:
    login = login_of(url)
    return f"Basic {base64.b64encode(':'.join(login).encode('latin-1')).decode()}" if login else ""
