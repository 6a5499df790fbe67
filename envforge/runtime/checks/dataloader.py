"""A batch of ordinary size, which a DataLoader's worker passes through /dev/shm."""

from __future__ import annotations

import shutil
from typing import Any

from .probe import Failed, require_equal

# 77 MB in all, which is more than Docker's default of 64 MB holds.
SAMPLES, _SHAPE = 128, (3, 224, 224)
SECONDS = 45


def sample() -> Any:
    import numpy

    return numpy.ones(_SHAPE, dtype="float32")


def require_a_batch(loader: Any) -> None:
    try:
        ((batch,),) = loader
    except Exception as error:
        print(f"{type(error).__name__}: {error}")
        size = shutil.disk_usage("/dev/shm").total // 2**20
        raise Failed(
            f"a DataLoader's worker did not deliver a batch of 77 MB; /dev/shm has {size} MB"
        ) from None
    require_equal("the batch's shape", tuple(batch.shape), (SAMPLES, *_SHAPE))
    require_equal("the batch's least value", batch.min().item(), 1.0)
