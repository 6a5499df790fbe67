"""A module for each command that joins several stages, and what those commands share."""
