"""This machine's proxy and CA bundle, for clients in this process."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from envforge.host.settings import Settings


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
