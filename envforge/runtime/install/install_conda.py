"""Usage: install_conda.py LIST PREFIX

Installs exactly the listed conda packages, checking each hash. Nothing is solved and no index is read.
"""

from __future__ import annotations

import asyncio
import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

from rattler import Channel, ChannelConfig, PackageRecord, RepoDataRecord, install
from rattler.exceptions import InstallerError
from rattler.networking import Client

CACHE = Path("/var/cache/envforge/conda")


def channel_url(name: str, mirror: str | None = None) -> str:
    return Channel(name, ChannelConfig(f"{mirror}/") if mirror else ChannelConfig()).base_url.rstrip("/")


def record(channel: str, file: str, sha256: str) -> RepoDataRecord:
    subdir, file_name = file.split("/")
    stem = file_name[: -len(".conda" if file_name.endswith(".conda") else ".tar.bz2")]
    name, version, build = stem.rsplit("-", 2)
    # The pinned rattler takes the build as text, where later ones have a class for it.
    fields: Any = {"name": name, "version": version, "build": build, "build_number": 0, "subdir": subdir}
    package = PackageRecord(**fields, sha256=bytes.fromhex(sha256))
    url = channel_url(channel, os.environ.get("CONDA_CHANNEL_ALIAS"))
    return RepoDataRecord(package, file_name, f"{url}/{file}", url)


def drop_outdated_cache_entries(records: list[RepoDataRecord]) -> None:
    """rattler notes the wanted hash before it fetches. If that failed, a retry would take the old files."""
    for wanted in records:
        folder = CACHE / f"{wanted.name.normalized}-{wanted.version}-{wanted.build}"
        noted = folder.with_name(f"{folder.name}.lock")
        if not (noted.exists() and noted.read_bytes().endswith(wanted.sha256 or b"")):
            shutil.rmtree(folder, ignore_errors=True)


def complete_metadata(prefix: Path, rows: list[list[str]]) -> None:
    """conda needs each package's dependencies, and must not learn of this machine's mirror."""
    sources = {file.split("/")[1]: (channel_url(channel), file) for channel, file, _ in rows}
    for path in (prefix / "conda-meta").glob("*.json"):
        installed = json.loads(path.read_bytes())
        own = json.loads(Path(installed["extracted_package_dir"], "info/index.json").read_bytes())
        url, file = sources[installed["fn"]]
        path.write_text(json.dumps({**installed, **own, "channel": url, "url": f"{url}/{file}"}))
        path.chmod(0o644)  # rattler leaves it readable by root alone
    (prefix / "conda-meta/history").touch()


def main(listing: Path, prefix: Path) -> None:
    rows = [line.split() for line in listing.read_text().splitlines() if line and not line.startswith("#")]
    print(f"Installing {len(rows)} conda packages into {prefix}", flush=True)
    records = [record(*row) for row in rows]
    client = Client.default_client()
    drop_outdated_cache_entries(records)
    asyncio.run(
        install(records, prefix, CACHE, execute_link_scripts=True, show_progress=False, client=client)
    )
    complete_metadata(prefix, rows)
    # cuda-gdb 12.4 ships an older gdb's Python files under the same names, and rattler lets those win.
    if (displaced := prefix / "__clobbers__/gdb").is_dir():
        shutil.copytree(displaced, prefix, dirs_exist_ok=True)


if __name__ == "__main__":
    status = 0
    try:
        main(Path(sys.argv[1]), Path(sys.argv[2]))
    except InstallerError as error:
        print(error)
        status = 1
    # rattler's threads can outlive the interpreter and crash it on the way out.
    sys.stdout.flush()
    os._exit(status)
