"""Where conda channels are, for this machine."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from rattler import Channel, ChannelConfig

from envforge.host.settings import Settings


def conda_channel(name: str, settings: Settings) -> Channel:
    mirror = ChannelConfig(f"{settings.conda_mirror}/") if settings.conda_mirror else ChannelConfig()
    return Channel(name, mirror)


def package_url(channel: str, file: str, settings: Settings) -> str:
    """`file` starts with its subdirectory, as in noarch/a-1-0.conda."""
    return f"{conda_channel(channel, settings).base_url.rstrip('/')}/{file}"


@contextmanager
def network_settings(settings: Settings) -> Iterator[None]:
    """rattler takes its proxy and CA bundle from this process's variables, and in no other way."""
    variables = settings.client_variables()
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
