"""Files packed for a check's container, with a digest of the very bytes that were packed."""

import contextlib
import hashlib
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from envforge.engine.model import ContainerSpec
from envforge.errors import HostError, remedy_for


@dataclass(frozen=True)
class Archive:
    tar: IO[bytes]
    digest: str
    """Of the names, contents, links and execute permissions; not of the times."""


@contextlib.contextmanager
def packed(files: Iterable[tuple[Path, str]], container: ContainerSpec) -> Iterator[Archive]:
    """Each file comes with its path in the container."""
    uid, gid = map(int, (container.user or "0:0").split(":"))
    # A file copied to a mounted folder would replace the user's own.
    mounted = [mount.target for mount in container.mounts]
    sha256 = hashlib.sha256()
    with tempfile.TemporaryFile() as file:
        with tarfile.open(fileobj=file, mode="w") as tar:
            for source, target in files:
                if any(PurePosixPath(target).is_relative_to(folder) for folder in mounted):
                    continue
                with _copying(source):
                    member = tar.gettarinfo(source, target.lstrip("/"))
                    member.uid, member.gid, member.uname, member.gname = uid, gid, "", ""
                    facts = (member.name, member.type, member.size, member.linkname, member.mode & 0o111)
                    sha256.update(ascii(facts).encode())
                    if member.isfile():
                        with source.open("rb") as content:
                            tar.addfile(member, _Hashing(content, sha256))
                    else:
                        tar.addfile(member)
        yield Archive(file, sha256.hexdigest())


class _Hashing:
    def __init__(self, file: IO[bytes], sha256: "hashlib._Hash") -> None:
        self._file, self._sha256 = file, sha256

    def read(self, size: int = -1, /) -> bytes:
        data = self._file.read(size)
        self._sha256.update(data)
        return data


@contextlib.contextmanager
def _copying(source: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        remedy = "Make that path readable, or add it to .gitignore."
        raise HostError(f"cannot copy {source}: {error.strerror}", remedy) from None
    except OSError as error:
        # tarfile's own error, for a file that became shorter, has no number.
        if error.errno is None or isinstance(error, FileNotFoundError):
            raise HostError(f"{source} changed while it was copied", "Try again.") from None
        raise HostError(f"cannot copy {source}: {error.strerror}", remedy_for(error)) from None
