"""Stage 3: pin every package by version and hash."""
