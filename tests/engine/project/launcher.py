"""Usage: python -m launcher COUNT SCRIPT ARGUMENT..."""

import os
import subprocess
import sys

count, *command = sys.argv[1:]
workers = [
    subprocess.Popen([sys.executable, *command], env={**os.environ, "RANK": str(rank)})
    for rank in range(int(count))
]
sys.exit(max(worker.wait() for worker in workers))
