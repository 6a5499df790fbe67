"""Where conda channels are, for this machine."""

from rattler import Channel, ChannelConfig

from envforge.host.settings import Settings


def conda_channel(name: str, settings: Settings) -> Channel:
    mirror = ChannelConfig(f"{settings.conda_mirror}/") if settings.conda_mirror else ChannelConfig()
    return Channel(name, mirror)


def package_url(channel: str, file: str, settings: Settings) -> str:
    """`file` starts with its subdirectory, as in noarch/a-1-0.conda."""
    return f"{conda_channel(channel, settings).base_url.rstrip('/')}/{file}"
