"""Usage: prepare.py FOLDER. Puts the spec there, with Debian 13's source of PyTorch, and makes its base."""

import shlex
import shutil
import sys
from pathlib import Path

from envforge.host.machine import ready_engine
from envforge.host.settings import Settings, load_settings
from envforge.setup import stand_in, system

SUITE = "trixie"
BASE = "envforge/debian:13"


def unpack_source(folder: Path, settings: Settings) -> None:
    """In a system that is thrown away, so that the machine's own apt is left alone."""
    system.mmdebstrap(
        "--variant=apt",
        "--include=dpkg-dev",
        """--setup-hook=sed -i 'p; s/^deb /deb-src /' "$1/etc/apt/sources.list" """,
        '--essential-hook=cd "$1/srv" && apt-get -c "$MMDEBSTRAP_APT_CONFIG" source --download-only pytorch',
        """--customize-hook=chroot "$1" sh -c 'dpkg-source --extract /srv/*.dsc /srv/pytorch'""",
        f"--customize-hook=copy-out /srv/pytorch {shlex.quote(str(folder))}",
        SUITE,
        "/dev/null",
        settings=settings,
    )


def main(folder: Path) -> None:
    settings = load_settings()
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(__file__).with_name("envforge.yaml"), folder)
    if not ready_engine().images.find(BASE):
        stand_in.bootstrap(settings, SUITE, BASE)
    if not (folder / "pytorch").exists():
        unpack_source(folder, settings)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
