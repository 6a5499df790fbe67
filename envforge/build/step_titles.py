"""What each RUN step of our Dockerfile is called while it runs."""

import re
import textwrap
from collections.abc import Sequence

# What a RUN step is for, by a telling part of its command. The first that fits counts.
_PURPOSES = {
    "/mnt/packages.txt": "unpack the scripts and package lists",
    "nss_user.c": "give any UID a name",
    "fetch-installers": "fetch the installers",
    "/tools.txt": "install the tools",
    "/conda.txt": "install conda packages",
    "/cuda.txt": "install NVIDIA's libraries",
    "/framework.txt": "install the framework",
    "clone commit": "fetch the source",
    "clone submodules": "fetch its submodules",
    "/source.txt": "install the build's requirements",
    "source_build.first_build": "build the framework",
    "link_cuda.py": "link the CUDA libraries",
    "stub-driver": "make the driver's stub",
    "debug/install": "teach gdb the tensors",
    "fast_compile/install": "put ccache before the compiler",
    "/pip.txt": "install pip packages",
}


def step_title(command: str, post_install: Sequence[str]) -> str:
    # BuildKit shows the user's command mangled, so it is looked up by the name that bash was given.
    if label := re.search(r"post_install\[(\d+)\](?=\W*$)", command):
        return f"{label[0]}: {textwrap.shorten(post_install[int(label[1])], 60, placeholder=' ...')}"
    for part, purpose in _PURPOSES.items():
        if part in command:
            return purpose
    if extension := re.search(r"extensions\.first_build (\S+)", command):
        return f"compile {extension[1]}"
    if index := re.search(r"/index-(\S+)\.txt", command):
        return f"install pip packages from {index[1]}"
    if apt := re.search(r"install-apt\s+(.*)", command):
        return f"apt install {' '.join(apt[1].split())}"
    return command
