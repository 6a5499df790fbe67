"""Asks one address whether it answers, and finds the cause if it does not."""

import re
from dataclasses import dataclass
from typing import Literal

import requests
import urllib3
from requests.utils import get_environ_proxies, select_proxy

from envforge.engine.base import Engine
from envforge.engine.errors import RegistryError
from envforge.errors import first_cause
from envforge.host.addresses import names_loopback
from envforge.host.credentials import host_of, login_of, split_login
from envforge.host.settings import Settings

SECONDS = 5
Reason = Literal["no route", "proxy", "certificate", "password", "loopback", "wrong answer", "untried"]
# What the engine says when it asks a registry. The first that fits counts.
_ENGINE_REASONS: dict[Reason, str] = {
    "proxy": "proxyconnect|the proxy does not|Proxy Authentication",
    "certificate": "x509|certificate",
    "password": "unauthorized|denied|no basic auth|authentication required",
    "no route": "dial tcp|cannot connect to|deadline exceeded|[Tt]imeout|connection re|EOF",
}


@dataclass(frozen=True)
class NetworkFault:
    reason: Reason
    seen: str


NO_ANSWER = NetworkFault("no route", f"no answer in {SECONDS} s")


def obstacle_to_url(url: str, settings: Settings, *, must_exist: bool, is_index: bool) -> NetworkFault | None:
    """To be called within `network_settings`. Only pip's indexes can be among its trusted hosts."""
    bare, login, host = split_login(url)[1], login_of(url), host_of(url)
    is_trusted = is_index and bool({host, re.sub(r":\d+$", "", host)} & set(settings.pip_trusted_hosts))
    verify: bool | str = not is_trusted
    if settings.ca_bundle and not is_trusted:
        verify = str(settings.ca_bundle)
    proxy = None
    try:
        proxy = select_proxy(bare, get_environ_proxies(bare))
        if proxy and proxy.startswith("socks"):
            return NetworkFault("untried", "the doctor cannot use a SOCKS proxy")
        # The body is left unread, as a channel's list of packages is huge.
        with requests.get(bare, auth=login, verify=verify, timeout=SECONDS, stream=True) as response:
            status = response.status_code
    except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
        return _failed_request(error, proxy)
    if obstacle := _refusal(status, proxy, has_login=login is not None, must_exist=must_exist):
        return obstacle
    if settings.network != "host" and names_loopback(proxy or bare):
        return NetworkFault("loopback", f"inside a build, {host_of(proxy or bare)} is not this machine")
    return None


def _failed_request(error: Exception, proxy: str | None) -> NetworkFault:
    cause = first_cause(error)
    seen = str(getattr(cause, "verify_message", None) or getattr(cause, "strerror", None) or cause)
    if isinstance(error, requests.exceptions.SSLError):
        return NetworkFault("certificate", seen)
    if isinstance(error, ValueError):
        return NetworkFault("wrong answer", seen)
    seen = NO_ANSWER.seen if isinstance(cause, TimeoutError) else seen
    return NetworkFault("proxy", f"{host_of(proxy)}: {seen}") if proxy else NetworkFault("no route", seen)


def _refusal(status: int, proxy: str | None, *, has_login: bool, must_exist: bool) -> NetworkFault | None:
    if status == 407 or (proxy and status in (502, 503, 504)):
        return NetworkFault("proxy", f"{host_of(proxy) if proxy else 'a proxy'}: HTTP {status}")
    # An index in a storage bucket forbids what it does not have.
    if status == 401 or (status == 403 and (has_login or must_exist)):
        return NetworkFault(
            "password", f"HTTP {status}; {'your login is refused' if has_login else 'no login is set'}"
        )
    if status >= 500 or (status >= 400 and must_exist):
        return NetworkFault("wrong answer", f"HTTP {status}")
    return None


def obstacle_to_image(image: str, engine: Engine) -> NetworkFault | None:
    try:
        engine.images.require_in_registry(image)
    except RegistryError as error:
        said = " ".join(error.cause.split())
        reasons = (reason for reason, words in _ENGINE_REASONS.items() if re.search(words, said))
        return NetworkFault(next(reasons, "wrong answer"), said)
    return None
