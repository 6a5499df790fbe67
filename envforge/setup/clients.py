"""The docker command and its plugins, from conda-forge."""

import asyncio
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from rattler.networking import Client
from rattler.package_streaming import download_and_extract

from envforge.common.secrets import redacted
from envforge.engine.docker.cli import is_installed, missing_plugins
from envforge.errors import HostError
from envforge.host.conda_channels import package_url
from envforge.host.network import network_settings
from envforge.host.settings import NETWORK_REMEDY, Settings
from envforge.setup.record import record

_PLUGINS = Path("/usr/local/lib/docker/cli-plugins")


@dataclass(frozen=True)
class ClientProgram:
    target: Path
    file: str
    sha256: str

    @property
    def description(self) -> str:
        """Not the file's name: on Ubuntu, the package `docker-compose` is not the plugin."""
        if self.target.parent == _PLUGINS:
            return f"Docker's {self.target.name.removeprefix('docker-')} plugin"
        return "the docker command"


_DOCKER = ClientProgram(
    Path("/usr/local/bin/docker"),
    "docker-cli-27.5.1-hd0c01bc_0.conda",
    "25c5efa37196a5d2d80e0c65f2d1f2f30201164bf6a35742bdb71cba8d22ebd8",
)
_BY_PLUGIN = {
    # Debian's buildx 0.13 ignores some network settings.
    "buildx": ClientProgram(
        _PLUGINS / "docker-buildx",
        "docker-buildx-0.34.1-hfc2019e_0.conda",
        "513866761c507bf6f74fa658f8b6ac20e4a91d83ac4bd0eb8bec54d217e60dc4",
    ),
    # compose 5 refuses to build with that buildx, which reports its version as 0.0.0.
    "compose": ClientProgram(
        _PLUGINS / "docker-compose",
        "docker-compose-2.29.7-ha770c72_0.conda",
        "21265264b1527202c452b9c1549827b7c9162cfd7b69fa555779204ca902a283",
    ),
}


def missing_clients() -> list[ClientProgram]:
    wanted = [] if is_installed() else [_DOCKER]
    wanted += [_BY_PLUGIN[name] for name in missing_plugins()]
    return [program for program in wanted if not program.target.exists()]


def install_client(program: ClientProgram, settings: Settings) -> None:
    url = package_url("conda-forge", f"linux-64/{program.file}", settings)
    with tempfile.TemporaryDirectory() as folder, network_settings(settings):
        try:
            asyncio.run(
                download_and_extract(
                    Client.default_client(), url, Path(folder), bytes.fromhex(program.sha256)
                )
            )
        except OSError as error:
            remedy = NETWORK_REMEDY.format("conda_mirror")
            raise HostError(f"cannot fetch {program.file}", redacted(str(error)), remedy) from None
        # Its shell completions have the same name.
        source = max(Path(folder).rglob(program.target.name), key=lambda path: path.stat().st_size)
        record("files", str(program.target))
        program.target.parent.mkdir(parents=True, exist_ok=True)
        draft = program.target.with_suffix(".tmp")
        shutil.copyfile(source, draft)
        draft.chmod(0o755)
        draft.replace(program.target)
