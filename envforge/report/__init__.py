"""Stage 7: say what was planned and what was found, for people and for programs."""
