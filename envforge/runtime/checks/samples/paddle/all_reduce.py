import os
import sys
from pathlib import Path

import paddle
from paddle import distributed

os.environ["PADDLE_DISTRI_BACKEND"] = "gloo"
distributed.init_parallel_env()
total = paddle.to_tensor([distributed.get_rank() + 1.0])
distributed.all_reduce(total)
Path(sys.argv[1], str(distributed.get_rank())).write_text(str(total.item()))
