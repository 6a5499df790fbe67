"""Stage 4: turn a plan and its lock into files, and put them in the workspace."""
