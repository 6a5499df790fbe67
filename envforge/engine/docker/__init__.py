"""Docker Engine, with its buildx and compose plugins."""
