"""Locked, tested containers for writing and debugging PyTorch and Paddle C++ code."""

__version__ = "0.1.0"
