"""The frameworks, by their key in the spec."""

from envforge.plan.frameworks.paddle import Paddle
from envforge.plan.frameworks.protocol import Framework
from envforge.plan.frameworks.torch import Torch

FRAMEWORKS: dict[str, Framework] = {"torch": Torch(), "paddle": Paddle()}
