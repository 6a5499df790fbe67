"""Images' names, and their digests in a registry. Podman itself can tell a digest only after a pull."""

import hashlib
import os
from pathlib import Path
from urllib.request import parse_http_list, parse_keqv_list

import requests
from docker import auth
from docker.errors import DockerException
from docker.utils import parse_repository_tag

from envforge.common.secrets import redacted
from envforge.engine.errors import RegistryError
from envforge.errors import first_cause

_SECONDS = 20
_MANIFESTS = (
    "application/vnd.oci.image.index.v1+json, application/vnd.docker.distribution.manifest.list.v2+json, "
    "application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json"
)


def full_name(reference: str) -> str:
    """Podman would ask which registry is meant, or would search several."""
    registry, name = auth.resolve_repository_name(reference)
    if registry == auth.INDEX_NAME and "/" not in name:
        name = f"library/{name}"
    return f"{registry}/{name}"


def short_name(reference: str) -> str:
    """Podman puts `localhost` before a name that has no registry."""
    for prefix in ("localhost/", "docker.io/library/", "docker.io/"):
        if reference.startswith(prefix):
            return reference.removeprefix(prefix)
    return reference


def manifest_digest(reference: str) -> str:
    repository, tag = parse_repository_tag(full_name(reference))
    registry, _, name = repository.partition("/")
    host = "registry-1.docker.io" if registry == auth.INDEX_NAME else registry
    scheme = "http" if host.partition(":")[0] in ("localhost", "127.0.0.1") else "https"
    # A reference with a digest may have a tag too.
    url = f"{scheme}://{host}/v2/{name.partition(':')[0]}/manifests/{tag or 'latest'}"
    try:
        response = _get_manifest(url, _login(registry))
    except requests.ConnectionError as error:
        route = (
            "the proxy does not connect to"
            if isinstance(error, requests.exceptions.ProxyError)
            else "cannot connect to"
        )
        raise RegistryError(redacted(f"{route} {host}: {first_cause(error)}")) from None
    except (requests.RequestException, DockerException, LookupError, ValueError) as error:
        raise RegistryError(redacted(str(error))) from None
    if not response.ok:
        raise RegistryError(
            f"{response.status_code} {response.reason.lower()}: {response.text.strip()[:200]}"
        )
    return f"sha256:{hashlib.sha256(response.content).hexdigest()}"


def _get_manifest(url: str, login: tuple[str, str] | None) -> requests.Response:
    headers = {"Accept": _MANIFESTS}
    response = requests.get(url, headers=headers, auth=login, timeout=_SECONDS)
    kind, _, challenge = response.headers.get("WWW-Authenticate", "").partition(" ")
    if response.status_code != 401 or kind.lower() != "bearer":
        return response
    fields = parse_keqv_list(parse_http_list(challenge))
    grant = requests.get(fields.pop("realm"), params=fields, auth=login, timeout=_SECONDS)
    if not grant.ok:
        return grant
    headers["Authorization"] = f"Bearer {grant.json().get('token') or grant.json()['access_token']}"
    return requests.get(url, headers=headers, timeout=_SECONDS)


def _login(registry: str) -> tuple[str, str] | None:
    """From the first of Podman's files that knows the registry. None stands for Docker's file."""
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    files = [
        os.environ.get("REGISTRY_AUTH_FILE", ""),
        f"{runtime}/containers/auth.json" if runtime else f"/run/containers/{os.getuid()}/auth.json",
        str(Path.home() / ".config/containers/auth.json"),
    ]
    for file in [*filter(os.path.isfile, files), None]:
        found = auth.load_config(file).resolve_authconfig(registry)
        if found and found.get("username"):
            return found["username"], found["password"]
    return None
