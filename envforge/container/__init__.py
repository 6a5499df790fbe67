"""How a built image is started: its compose service, and the same as options for the engine."""
