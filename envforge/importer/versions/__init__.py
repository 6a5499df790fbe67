"""From the clues in the files to the versions of Python, the framework and CUDA."""
