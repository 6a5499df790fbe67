"""Files that list packages: requirements, conda environments and pyproject.toml."""
