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


@dataclass
class ImportLog:
    taken: list[str] = field(default_factory=list)
    guesses: list[str] = field(default_factory=list)
    omissions: list[str] = field(default_factory=list)

    def took(self, place: Place | None, text: str) -> None:
        self.taken.append(_line(place, text))

    def guessed(self, place: Place | None, text: str) -> None:
        self.guesses.append(_line(place, text))

    def left_out(self, place: Place | None, text: str) -> None:
        self.omissions.append(_line(place, text))

    def add(self, other: "ImportLog") -> None:
        self.taken += other.taken
        self.guesses += other.guesses
        self.omissions += other.omissions

    def report(self, spec: Path, changed: bool, secrets: Secrets) -> ImportReport:
        groups = (
            tuple(dict.fromkeys(map(secrets.in_message, dict.fromkeys(lines))))
            for lines in (self.taken, self.guesses, self.omissions)
        )
        return ImportReport(spec, changed, *groups)


def _line(place: Place | None, text: str) -> str:
    text = readable(text)
    return printable(redacted(f"{place.file}:{place.line}: {text}" if place else text)).replace("\n", " ")
