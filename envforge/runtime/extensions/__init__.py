"""Fetches, compiles, installs and rebuilds the spec's extensions."""
