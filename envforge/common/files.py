"""Reading files as people save them, and writing them whole."""

import codecs
import contextlib
import fcntl
import glob
import os
import uuid
from collections.abc import Iterator
from pathlib import Path

from envforge.errors import HostError, InputError, Place, remedy_for

# UTF-32's marks come first, because one of them starts with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
MAX_FILE_BYTES = 8 * 2**20


def shown(path: Path) -> str:
    """The path as a person in the current folder would type it."""
    absolute = Path(os.path.normpath(path.absolute()))
    return str(absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else absolute)


def with_home(path: str | Path) -> Path:
    """Unlike Path.expanduser, this leaves `~nobody` as it is, to be reported like any missing path."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_text(path: Path, *, max_bytes: int = MAX_FILE_BYTES, named_at: Place | None = None) -> str:
    """The file's text with LF line ends, whether saved as UTF-8, UTF-16 or GBK."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(
            f"cannot read {shown(path)}: {error.strerror}", "Check the path.", place=named_at
        ) from None
    if len(data) > max_bytes:
        raise InputError(
            f"the file is larger than the limit of {max_bytes // 1024} KiB",
            "Check that it is the file you meant.",
            place=Place(shown(path)),
        )
    text = _decode(data, shown(path)).replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        raise _not_text(Place(shown(path), text.count("\n", 0, text.index("\0")) + 1))
    return text


def marked_encoding(data: bytes) -> str | None:
    return next((encoding for mark, encoding in _BYTE_ORDER_MARKS if data.startswith(mark)), None)


def _decode(data: bytes, name: str) -> str:
    marked = marked_encoding(data)
    offsets = []
    for encoding in [marked] if marked else ["utf-8", "gb18030"]:
        try:
            return data.decode(encoding)
        except UnicodeDecodeError as error:
            offsets.append(error.start)
    raise _not_text(Place(name, data.count(b"\n", 0, offsets[0]) + 1))


def _not_text(place: Place) -> InputError:
    return InputError("this is not UTF-8, UTF-16 or GBK text", "Save the file as UTF-8.", place=place)


def encoding_to_keep(path: Path) -> str:
    """For a file that we edit. One that was read as GBK keeps its bytes that way, even if it is not GBK."""
    data = path.read_bytes() if path.exists() else b""
    if data.startswith(tuple(mark for mark, _ in _BYTE_ORDER_MARKS)):
        return "utf-8-sig"
    return "utf-8" if data.decode(errors="replace").encode() == data else "gb18030"


def write_text(path: Path, text: str | bytes, *, private: bool = False) -> bool:
    """Replace the file in one step, unless it already holds the text. Tells whether it wrote."""
    data = text.encode() if isinstance(text, str) else text
    target = path.resolve()  # a link stays a link
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.tmp")
    with writing(path):
        remove_drafts(target.parent, target.name)
        if target.is_file() and target.read_bytes() == data:
            return False
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.touch(0o600 if private else 0o666)
            with draft.open("rb") as held:
                try_lock(held.fileno())
                if target.exists() and not private:
                    draft.chmod(target.stat().st_mode)
                draft.write_bytes(data)
                draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    return True


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Names the file in a failure, which the system's own error for a full disk does not."""
    try:
        yield
    except OSError as error:
        raise HostError(f"cannot write {shown(path)}: {error.strerror}", remedy_for(error)) from None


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
