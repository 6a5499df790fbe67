"""Paddle computes known values, forward and backward, converts to and from NumPy, and passes run_check."""

from probe import report, require_equal


def check(_: object) -> str:
    import numpy
    import paddle

    weights = paddle.to_tensor([[1.0, 2.0], [3.0, 4.0]], stop_gradient=False)
    loss = paddle.matmul(weights, paddle.to_tensor([5.0, 6.0])).square().sum()
    require_equal("the loss", loss.item(), 1810.0)
    loss.backward()
    require_equal("the gradient", weights.grad.tolist(), [[170.0, 204.0], [390.0, 468.0]])
    doubled = (paddle.to_tensor(numpy.arange(3.0)) * 2).numpy()
    require_equal("the array that came back", doubled.tolist(), [0.0, 2.0, 4.0])
    paddle.utils.run_check()
    return (
        f"forward, backward and a round trip through NumPy {numpy.__version__} are right; run_check() passes"
    )


if __name__ == "__main__":
    report(check)
