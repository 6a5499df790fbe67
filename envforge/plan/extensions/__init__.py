"""The packages that are compiled in the image."""
