"""The parts of replay.py. They run on the tools' Python."""
