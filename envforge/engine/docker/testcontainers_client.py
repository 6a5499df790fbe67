"""testcontainers' client, on the connection to the engine that built the image."""

import docker
from testcontainers.core.docker_client import DockerClient


class TestcontainersClient(DockerClient):
    """testcontainers' own constructor would follow `tc.host`, and log in with DOCKER_AUTH_CONFIG."""

    def __init__(self, client: docker.DockerClient) -> None:
        self.client = client
