"""Stage 6: run the checks in the image."""
