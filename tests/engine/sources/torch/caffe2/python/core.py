"""Needs protobuf, which PyTorch does not declare."""

import google.protobuf  # noqa: F401
