"""Usage: install_test_tools.py PREFIX

Installs from conda-forge what Debian lacks: actionlint, a Node.js new enough for the Dev Containers CLI,
micromamba for the benchmark's baseline, an ssh agent, and the formatters that must leave our files alone.
"""

import asyncio
import os
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve

from envforge.host.conda_channels import conda_channel
from envforge.host.network import network_settings
from envforge.host.settings import load_settings

_PACKAGES = ["nodejs 22.*", "actionlint", "shellcheck", "micromamba", "go-shfmt", "clang-format", "openssh"]


async def main(prefix: Path) -> None:
    settings = load_settings()
    with network_settings(settings):
        channels = [conda_channel("conda-forge", settings)]
        records = await solve(channels, _PACKAGES, virtual_packages=VirtualPackage.detect())
        await install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]).absolute()))
    os._exit(0)  # rattler's threads can crash an ordinary exit
