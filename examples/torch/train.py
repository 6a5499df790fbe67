"""One step of DDP training. Start it with torchrun."""

import torch
from torch import distributed


def train() -> None:
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 1))
    loss = model(torch.ones(4, 2)).square().mean()
    loss.backward()
    rank = distributed.get_rank()
    print(f"rank {rank} has loss {loss.item():.3f}")  # Each rank stops here.
    distributed.destroy_process_group()


if __name__ == "__main__":
    distributed.init_process_group("gloo")
    train()
