"""Turns the Docker SDK's exceptions into envforge's."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import docker
import docker.errors
import requests

from envforge.engine.errors import EngineLost, EngineRefused

_BROKEN_CONNECTION = (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError)


@contextmanager
def api_errors() -> Iterator[None]:
    """Also works as a decorator."""
    try:
        yield
    except docker.errors.APIError as error:
        raise EngineRefused(str(error.explanation or error)) from None
    except (docker.errors.DockerException, *_BROKEN_CONNECTION):
        raise EngineLost from None


def get_json(client: docker.DockerClient, path: str, **parameters: str) -> Any:
    """For a request that the SDK cannot make."""
    api = client.api
    response = api.get(f"{api.base_url}/v{api.api_version}/{path}", params=parameters, timeout=api.timeout)
    if not response.ok:
        raise docker.errors.APIError(response.reason, response, response.text)
    return response.json()


def require_answer(client: docker.DockerClient) -> None:
    try:
        client.ping()
    except (docker.errors.DockerException, requests.RequestException):
        raise EngineLost from None
