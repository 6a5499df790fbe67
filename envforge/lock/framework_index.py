"""The framework's own wheel index, for which no other is ever substituted."""

import requests

from envforge.common.words import redacted
from envforge.errors import HostError
from envforge.host.conda_channels import network_settings
from envforge.host.settings import Settings
from envforge.plan.frameworks.torch import cpu_index_url


def listing_url(name: str, settings: Settings) -> str:
    return f"{cpu_index_url(settings.torch_index)}/{name}/"


def require_reachable(name: str, version: str, settings: Settings) -> None:
    url = listing_url(name, settings)
    try:
        with network_settings(settings), requests.get(url, timeout=15, stream=True) as response:
            response.raise_for_status()
    except requests.RequestException as error:
        answer = type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"
        raise HostError(
            f"{name} {version} is in no wheel folder, and {redacted(url)} cannot be read ({answer})",
            "PyPI has only the CUDA build, of several GB, and envforge does not use that in its place.",
            "Set `torch_index` to a mirror, or put the wheel in one of your `wheel_folders`,",
            "or write `torch: {version: ..., from: conda-forge}` in the spec.",
        ) from None
