"""From the files that a project has already to a spec."""
