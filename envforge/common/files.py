"""Reading files as people save them, and writing them whole."""

import contextlib
import errno
import fcntl
import glob
import os
import uuid
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

from envforge.common.encoding import Decoded, decode, note_encoding
from envforge.errors import HostError, InputError, Place, remedy_for

MAX_FILE_BYTES = 8 * 2**20
_journals: list[dict[Path, tuple[bytes | None, bytes | None]]] = []
_reads: ContextVar[list[Path] | None] = ContextVar("reads", default=None)


def display_path(path: Path) -> str:
    """The path as a person in the current folder would type it."""
    absolute = Path(os.path.normpath(path.absolute()))
    return str(absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else absolute)


def with_home(path: str | Path) -> Path:
    """Unlike Path.expanduser, this leaves `~nobody` as it is, to be reported like any missing path."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def resolved(path: Path) -> Path:
    """Without links. The file need not exist."""
    try:
        path.stat()
    except OSError as error:
        if error.errno == errno.ELOOP:
            remedy = "Remove the link, or point it at a file."
            raise InputError(
                f"the path {display_path(path)} goes through a symbolic link that points back to itself",
                remedy,
            ) from None
    return path.resolve()


@contextlib.contextmanager
def recording_reads() -> Iterator[list[Path]]:
    """Yields a list, which gets each file that is read in the block."""
    reads: list[Path] = []
    token = _reads.set(reads)
    try:
        yield reads
    finally:
        _reads.reset(token)


def read_text(path: Path, *, max_bytes: int = MAX_FILE_BYTES, named_at: Place | None = None) -> str:
    """The file's text, with LF line ends."""
    return with_line_feeds(read_decoded(path, max_bytes=max_bytes, named_at=named_at).text)


def read_decoded(path: Path, *, max_bytes: int = MAX_FILE_BYTES, named_at: Place | None = None) -> Decoded:
    """The file's text as it is, with what it takes to write it back."""
    if (reads := _reads.get()) is not None:
        reads.append(path)
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(
            f"cannot read {display_path(path)}: {error.strerror}", "Check the path.", place=named_at
        ) from None
    if len(data) > max_bytes:
        raise InputError(
            f"the file is larger than the limit of {max_bytes // 1024} KiB",
            "Check that it is the file you meant.",
            place=Place(display_path(path)),
        )
    decoded = decode(data)
    if decoded is None or "\0" in decoded.text:
        line = decoded.text.count("\n", 0, decoded.text.index("\0")) + 1 if decoded else 1
        cause = "this is not UTF-8, UTF-16, GBK or Windows-1252 text"
        raise InputError(cause, "Save the file as UTF-8.", place=Place(display_path(path), line))
    note_encoding(display_path(path), decoded)
    return decoded


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_text(path: Path, text: str | bytes, *, private: bool = False) -> bool:
    """Replace the file in one step, unless it already holds the text. Tells whether it wrote."""
    data = text.encode() if isinstance(text, str) else text
    target = resolved(path)  # a link stays a link
    draft = _draft_of(target)
    with writing(path):
        remove_drafts(target.parent, target.name)
        if target.is_file() and target.read_bytes() == data:
            return False
        _journal(target, data)
        make_folders(target.parent)
        try:
            draft.touch(0o600 if private else 0o666)
            with draft.open("rb") as held:
                try_lock(held.fileno())
                if target.exists() and not private:
                    draft.chmod(target.stat().st_mode)
                draft.write_bytes(data)
                is_a_users = target.exists() and target.stat().st_uid != 0
                _keep_owner(draft, of=target if is_a_users else target.parent)
                draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    return True


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft for another program to write. It takes the file's place only if the block succeeds."""
    target = resolved(path)
    draft = _draft_of(target)
    try:
        with writing(path):
            remove_drafts(target.parent, target.name)
            draft.touch()
        yield draft
        with writing(path):
            _keep_owner(draft, of=target.parent)
            draft.replace(target)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _draft_of(target: Path) -> Path:
    return target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.tmp")


def remove_file(path: Path) -> None:
    _journal(path, None)
    path.unlink()


@contextlib.contextmanager
def journaling() -> Iterator[dict[Path, tuple[bytes | None, bytes | None]]]:
    """Yields, for each file that any thread changes in the block, its first content and its last."""
    journal: dict[Path, tuple[bytes | None, bytes | None]] = {}
    _journals.append(journal)
    try:
        yield journal
    finally:
        _journals[:] = [other for other in _journals if other is not journal]


def content_of(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _journal(path: Path, content: bytes | None) -> None:
    for journal in _journals:
        first = journal[path][0] if path in journal else content_of(path)
        journal[path] = first, content


def make_folders(folder: Path) -> None:
    """It and those above it. Each new one belongs to the owner of the folder that holds it."""
    if not folder.is_dir():
        make_folders(folder.parent)
        folder.mkdir(exist_ok=True)
        _keep_owner(folder, of=folder.parent)


def _keep_owner(path: Path, *, of: Path) -> None:
    """Or one run with sudo would lock a user out of their own workspace."""
    owner = of.stat()
    if os.geteuid() == 0 and owner.st_uid != 0:
        with contextlib.suppress(OSError):  # some file systems have no owners, or do not trust root
            os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Names the file in a failure, which the system's own error for a full disk does not."""
    try:
        yield
    except OSError as error:
        raise HostError(f"cannot write {display_path(path)}: {error.strerror}", remedy_for(error)) from None


def remove_drafts(folder: Path, name: str | None = None) -> None:
    """Those of that file, or of all, that a killed `write_text` left. A live one holds a lock on its own."""
    for draft in folder.glob(f".{glob.escape(name) if name else '*'}.{'[0-9a-f]' * 8}.tmp"):
        with contextlib.suppress(OSError), draft.open("rb") as file:
            if try_lock(file.fileno()):
                draft.unlink()


def try_lock(descriptor: int) -> bool:
    """False if another has the lock. A file system that has no locks never stands in the way."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True
