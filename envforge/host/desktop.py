"""Docker Desktop runs builds and containers in a virtual machine, whose loopback is not the host's."""

import re
from urllib.parse import urlsplit

from envforge.host.settings import Settings

_HOST = "host.docker.internal"
_LOOPBACK = re.compile(r"^(\w+://(?:[^/]*@)?)(localhost|127(?:\.\d+){3}|\[::1\])(?=[:/]|$)")


def as_desktop_sees(settings: Settings) -> Settings:
    """For builds and containers alone. Locking runs on the host, which does not know the other name."""
    single = ("http_proxy", "https_proxy", "pip_index", "torch_index", "paddle_index", "conda_mirror")
    update: dict[str, object] = {key: _moved(url) for key in single if (url := getattr(settings, key))}
    for key in ("indexes", "apt_mirror", "git_mirrors"):
        update[key] = {name: _moved(url) for name, url in getattr(settings, key).items()}
    update["pip_extra_indexes"] = tuple(map(_moved, settings.pip_extra_indexes))

    # pip accepts plain HTTP from the loopback, but not from the name that replaces it.
    indexes = [settings.pip_index, settings.torch_index, settings.paddle_index]
    indexes += [*settings.pip_extra_indexes, *settings.indexes.values()]
    trusted = list(settings.pip_trusted_hosts)
    for url in filter(_LOOPBACK.match, filter(None, indexes)):
        address = urlsplit(url).netloc.rpartition("@")[2]
        if url.startswith("http://") or {address, urlsplit(url).hostname} & {*settings.pip_trusted_hosts}:
            trusted.append(urlsplit(_moved(url)).netloc.rpartition("@")[2])
    update["pip_trusted_hosts"] = tuple(dict.fromkeys(trusted))

    # No proxy can resolve that name.
    proxies = list(filter(None, (settings.http_proxy, settings.https_proxy)))
    if proxies and any(_LOOPBACK.match(url) for url in settings.urls if url not in proxies):
        update["no_proxy"] = ",".join(filter(None, (settings.no_proxy, _HOST)))
    return settings.model_copy(update=update)


def _moved(url: str) -> str:
    return _LOOPBACK.sub(rf"\g<1>{_HOST}", url)
