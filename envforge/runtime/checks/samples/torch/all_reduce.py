import sys
from pathlib import Path

import torch
from torch import distributed

distributed.init_process_group("gloo")
total = torch.tensor([distributed.get_rank() + 1.0])
distributed.all_reduce(total)
Path(sys.argv[1], str(distributed.get_rank())).write_text(str(total.item()))
distributed.destroy_process_group()
