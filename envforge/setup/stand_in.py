"""A minimal Debian, made with no registry, that stands in for the default base."""

import tempfile
from pathlib import Path

from envforge.engine.discovery import connect
from envforge.host.settings import Settings
from envforge.setup import system

IMAGE = "envforge/stand-in:bookworm"
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def bootstrap(settings: Settings, suite: str = "bookworm", image: str = IMAGE) -> None:
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "base.tar")
        system.mmdebstrap(
            "--variant=minbase",
            # mmdebstrap copies these two from the machine.
            '--customize-hook=truncate --size=0 "$1/etc/resolv.conf" "$1/etc/hostname"',
            suite,
            archive,
            settings=settings,
        )
        connect(settings.engine).images.import_archive(archive, image, {"PATH": _PATH})
