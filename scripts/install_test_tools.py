"""Usage: install_test_tools.py PREFIX

Installs from conda-forge what Debian lacks. The last part of PREFIX says which set.
"""

import asyncio
import os
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve

from envforge.host.conda_channels import conda_channel
from envforge.host.network import network_settings
from envforge.host.settings import load_settings

_PACKAGES = {
    # Node.js is for the Dev Containers CLI, and micromamba for the benchmark's baseline.
    "tools": ["nodejs 22.*", "actionlint", "shellcheck", "micromamba", "go-shfmt", "clang-format", "openssh"],
    "podman": ["podman 5.8.*", "tini", "apptainer 1.4.*"],
    "editor": ["code-server 4.114.*"],  # VS Code as a web server
}


async def main(prefix: Path) -> None:
    settings = load_settings()
    with network_settings(settings):
        channels = [conda_channel("conda-forge", settings)]
        records = await solve(channels, _PACKAGES[prefix.name], virtual_packages=VirtualPackage.detect())
        if prefix.name == "editor":
            # Microsoft's Python extension, without the old code-server that its package asks for.
            extension = await solve(channels, ["vscode-python"], virtual_packages=VirtualPackage.detect())
            records += [record for record in extension if record.name.normalized == "vscode-python"]
        await install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]).absolute()))
    os._exit(0)  # rattler's threads can crash an ordinary exit
