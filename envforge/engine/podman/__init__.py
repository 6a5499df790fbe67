"""Podman. Containers go through its Docker-compatible API, and builds through the `podman` command."""
