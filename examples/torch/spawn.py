"""The same training, from a script that starts its own workers."""

import argparse
import tempfile

from torch import distributed, multiprocessing
from train import train


def work(rank: int, workers: int, meeting_place: str) -> None:
    distributed.init_process_group("gloo", f"file://{meeting_place}", world_size=workers, rank=rank)
    train()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--workers", type=int, required=True)
    parser.add_argument("--title", required=True)
    options = parser.parse_args()
    print(options.title)
    with tempfile.TemporaryDirectory() as folder:
        multiprocessing.spawn(work, (options.workers, f"{folder}/store"), options.workers)
