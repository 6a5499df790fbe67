"""Apptainer, which runs an image on a cluster but does not build one from a Dockerfile."""
