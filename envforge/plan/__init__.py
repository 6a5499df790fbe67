"""Stage 2: choose versions from the compatibility data, with no engine and no network."""
