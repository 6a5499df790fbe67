"""Finds known failures in a log, and gives each one's cause and remedy."""
