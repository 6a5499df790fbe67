"""Calls the library that $LIBRARY names, once its arguments and variables are seen to be right."""

import ctypes
import json
import multiprocessing
import os
import sys
from pathlib import Path


def call():
    result = ctypes.CDLL(os.environ["LIBRARY"]).twice(21)
    print("twice is", result)


if __name__ == "__main__":
    if "--check" in sys.argv:
        arrived = {"args": sys.argv[2:], "text": os.environ["TEXT"], "path": os.environ["LD_LIBRARY_PATH"]}
        assert arrived == json.loads(Path("expected.json").read_text()), arrived
    assert os.environ.get("RANK") == os.environ.get("WANTED_RANK") or "--any-rank" in sys.argv
    if "CHILD" in os.environ:
        child = multiprocessing.get_context(os.environ["CHILD"]).Process(target=call)
        child.start()
        child.join()
    else:
        call()
