"""Every failure that envforge reports, with the exit status it ends in."""

import errno
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Place:
    """A position in one of the user's files; lines and columns count from 1."""

    file: str
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True)
class Explanation:
    """A known failure, and where a log shows it."""

    id: str
    line: int
    text: str
    """The telltale words alone: the rest of their line may hold a secret."""
    cause: str
    remedy: str
    sources: tuple[str, ...]


@dataclass(frozen=True)
class FirstError:
    """The first line of a log that reports an error, whether or not the failure is a known one."""

    line: int
    text: str
    file: str | None
    file_line: int | None
    context: tuple[str, ...]
    """The text, among the lines that belong to it."""
    is_symptom: bool
    """The log says only that something failed, and not why."""


class EnvforgeError(Exception):
    """A cause, then lines of advice that end in a remedy."""

    exit_status = 1

    def __init__(
        self, cause: str, *advice: str, place: Place | None = None, explanations: tuple[Explanation, ...] = ()
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.advice = tuple(line for text in advice for line in text.splitlines())
        self.place = place
        self.explanations = explanations

    def __str__(self) -> str:
        headline = f"{self.place}: {self.cause}" if self.place else self.cause
        return "\n  ".join([headline, *self.advice])


class BuildError(EnvforgeError):
    """A step of the image build failed."""


class InputError(EnvforgeError):
    """The spec, a file that it names, or the command line is wrong."""

    exit_status = 2


class Impossible(InputError):
    """Each version is well formed, but they cannot go together. A matrix drops such a combination."""


class HostError(EnvforgeError):
    """This machine lacks something: an engine, a base image, a way to an index."""

    exit_status = 3

    @staticmethod
    def of(error: OSError) -> "HostError":
        if isinstance(error, FileNotFoundError) and _working_folder_is_gone():
            remedy = 'Change to a folder that exists. If the folder was created again, run `cd "$PWD"`.'
            return HostError("the current folder has been deleted", remedy)
        return HostError(f"{error.filename or 'the system'}: {error.strerror or error}", remedy_for(error))


class Interrupted(EnvforgeError):
    """Ctrl-C or a signal, as the command line reports it. The API lets KeyboardInterrupt through."""

    exit_status = 130

    def __init__(self) -> None:
        super().__init__("interrupted")


def remedy_for(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "Free some space on that disk, and try again."
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return "Check the permissions of that path, and try again."
    return "Fix that problem, and try again."


def _working_folder_is_gone() -> bool:
    try:
        Path.cwd()
    except FileNotFoundError:
        return True
    return False


def first_cause(error: BaseException) -> BaseException:
    """The exception that began the chain. A network library buries it under its own."""
    while error.__context__:
        error = error.__context__
    return error
