"""Stage 5: build the image with BuildKit."""
