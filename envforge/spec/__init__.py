"""Stage 1: read a spec and refuse what is malformed."""
