import os
import sys
import textwrap
import threading
import time

import op


class Model:
    def __init__(self):
        self.name, self.sizes = "nét", [1, -(2**70), 2.5]

    def forward(self, count):
        options = {"deep": (True, None), 3: b"x"}
        result = op.total(count)
        return result, options


def model():
    print("result", Model().forward(3)[0])


def callback():
    def inner(count):
        return op.total(count) + offset

    offset = 1
    print("result", op.call(inner))


def thread():
    worker = threading.Thread(target=model)
    worker.start()
    worker.join()


def loop():
    print("looping", flush=True)
    while not os.access("enough", os.F_OK):
        time.sleep(0.01)
        last = op.total(1)
    print("last", last)


def busy():
    print("busy", flush=True)
    while True:
        sum(number for number in range(100))


def spin():
    print("spinning", flush=True)
    op.spin()


def library():
    print(textwrap.dedent("  text"))


def crash():
    op.crash()


def fail():
    op.fail()


def ask():
    print("hello", input(), sys.stdin.isatty(), os.environ.get("GREETING"), os.environ["CC"], sys.argv[2:])
    sys.exit(7)


globals()[sys.argv[1]]()
