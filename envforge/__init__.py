"""Locked, tested containers for writing and debugging PyTorch and Paddle C++ code."""
