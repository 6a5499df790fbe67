"""torch computes known values, converts to and from NumPy, and takes a batch from a DataLoader's worker."""

from .dataloader import SAMPLES, SECONDS, require_a_batch, sample
from .probe import report, require_equal


def check(_: object) -> str:
    import numpy
    import torch

    weights = torch.tensor([[1.0, 2.0], [3.0, 4.0]], requires_grad=True)
    loss = (weights @ torch.tensor([5.0, 6.0])).square().sum()
    require_equal("the loss", loss.item(), 1810.0)
    loss.backward()
    require_equal("the gradient", weights.grad.tolist(), [[170.0, 204.0], [390.0, 468.0]])
    doubled = (torch.from_numpy(numpy.arange(3.0)) * 2).numpy()
    require_equal("the array that came back", doubled.tolist(), [0.0, 2.0, 4.0])
    images = [(sample(),)] * SAMPLES
    require_a_batch(torch.utils.data.DataLoader(images, batch_size=SAMPLES, num_workers=1, timeout=SECONDS))
    return f"forward, backward, a round trip through NumPy {numpy.__version__} and a worker's batch are right"


if __name__ == "__main__":
    report(check)
