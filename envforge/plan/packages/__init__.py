"""The user's packages: the spec's own lists and the files that it names."""
