"""The specs of the images that many tests share, by the names of their fixtures."""

from support.cli import REPOSITORY

SHARED_SPECS = {
    "plain": "python: 3.11\n",
    "plain_cuda": "python: 3.11\ncuda: 12.4\ncudnn: 9\n",
    "paddle_cuda": "python: 3.10\npaddle: 2.6.2\ncuda: {version: 11.8, from: conda-forge}\n",
    "torch": (REPOSITORY / "examples/torch/envforge.yaml").read_text(),
    "paddle": (REPOSITORY / "examples/paddle/envforge.yaml").read_text(),
    "torch_cuda": (REPOSITORY / "examples/torch-cuda/envforge.yaml").read_text(),
}
