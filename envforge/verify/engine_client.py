"""testcontainers' client, on the connection to the engine that built the image."""

from testcontainers.core.docker_client import DockerClient

from envforge.host.engine import Engine


class EngineClient(DockerClient):
    """testcontainers' own constructor would follow `tc.host`, and log in with DOCKER_AUTH_CONFIG."""

    def __init__(self, engine: Engine) -> None:
        self.client = engine.client
