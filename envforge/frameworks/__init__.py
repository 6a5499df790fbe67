"""The frameworks, by their key in the spec."""

from envforge.frameworks.base import Framework
from envforge.frameworks.paddle import Paddle
from envforge.frameworks.torch import Torch

FRAMEWORKS: dict[str, Framework] = {"torch": Torch(), "paddle": Paddle()}
# The pip package with which each can be a plain dependency in the other's image. Paddle's is for the CPU.
SECOND_FRAMEWORKS = {"torch": "torch", "paddle": "paddlepaddle"}
