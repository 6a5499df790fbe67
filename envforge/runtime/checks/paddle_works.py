"""Paddle computes known values, converts to and from NumPy, takes a worker's batch, and passes run_check."""

import os

from .dataloader import SAMPLES, SECONDS, require_a_batch, sample
from .probe import report, require_equal


def check(_: object) -> str:
    # run_check() would start a worker on every GPU, and fail if someone else is using any of them.
    os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0]
    import numpy
    import paddle

    weights = paddle.to_tensor([[1.0, 2.0], [3.0, 4.0]], stop_gradient=False)
    loss = paddle.matmul(weights, paddle.to_tensor([5.0, 6.0])).square().sum()
    require_equal("the loss", loss.item(), 1810.0)
    loss.backward()
    require_equal("the gradient", weights.grad.tolist(), [[170.0, 204.0], [390.0, 468.0]])
    doubled = (paddle.to_tensor(numpy.arange(3.0)) * 2).numpy()
    require_equal("the array that came back", doubled.tolist(), [0.0, 2.0, 4.0])
    images = paddle.io.Subset([(sample(),)], [0] * SAMPLES)
    require_a_batch(paddle.io.DataLoader(images, batch_size=SAMPLES, num_workers=1, timeout=SECONDS))
    paddle.utils.run_check()
    shown = f"forward, backward, a round trip through NumPy {numpy.__version__} and a worker's batch"
    return f"{shown} are right; run_check() passes"


if __name__ == "__main__":
    report(check)
