"""Fetches, compiles, installs and rebuilds the framework."""
