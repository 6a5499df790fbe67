"""What an import took, guessed and left out."""

from dataclasses import dataclass, field
from pathlib import Path

from envforge.common.secrets import redacted
from envforge.common.text import printable
from envforge.errors import Place
from envforge.importer.launches.placeholders import readable
from envforge.importer.secrets import Secrets


@dataclass(frozen=True)
class ImportReport:
    spec: Path
    changed: bool
    took: tuple[str, ...]
    guessed: tuple[str, ...]
    left_out: tuple[str, ...]
    chose: tuple[str, ...] = ()
    """The files that import found by itself, and why."""
    to_do: tuple[str, ...] = ()
    """Those lines of `guessed` and `left_out` that the user has to act on."""


@dataclass
class ImportLog:
    taken: list[str] = field(default_factory=list)
    guesses: list[str] = field(default_factory=list)
    omissions: list[str] = field(default_factory=list)
    tasks: list[str] = field(default_factory=list)

    def took(self, place: Place | None, text: str) -> None:
        self.taken.append(_line(place, text))

    def guessed(self, place: Place | None, text: str, *, needs_action: bool = False) -> None:
        self.guesses.append(_line(place, text))
        if needs_action:
            self.tasks.append(self.guesses[-1])

    def left_out(self, place: Place | None, text: str, *, needs_action: bool = False) -> None:
        self.omissions.append(_line(place, text))
        if needs_action:
            self.tasks.append(self.omissions[-1])

    def add(self, other: "ImportLog") -> None:
        self.taken += other.taken
        self.guesses += other.guesses
        self.omissions += other.omissions
        self.tasks += other.tasks

    def report(self, spec: Path, changed: bool, secrets: Secrets) -> ImportReport:
        took, guessed, left_out, to_do = (
            tuple(dict.fromkeys(map(secrets.in_message, dict.fromkeys(lines))))
            for lines in (self.taken, self.guesses, self.omissions, self.tasks)
        )
        return ImportReport(spec, changed, took, guessed, left_out, to_do=to_do)


def _line(place: Place | None, text: str) -> str:
    text = readable(text)
    return printable(redacted(f"{place.file}:{place.line}: {text}" if place else text)).replace("\n", " ")
