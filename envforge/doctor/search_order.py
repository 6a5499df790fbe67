"""Why a framework loaded the cuDNN that it did."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from envforge.common.text import join_words
from envforge.doctor.findings import Candidate

_WHERE = {
    "LD_PRELOAD": "LD_PRELOAD",
    "LD_LIBRARY_PATH": "LD_LIBRARY_PATH",
    "wheel": "the wheel's own folders",
    "cache": "the system's library cache",
    "system": "/usr/local/cuda/lib64",
    "environment": "the environment's lib folder",
    "elsewhere": "another CUDA installation",
}


@dataclass(frozen=True)
class _Order:
    places: tuple[str, ...]
    is_versioned: bool = True
    """Whether it opens libcudnn.so.9, and not libcudnn.so."""
    caveat: str = ""


# From dynamic_loader.cc of Paddle, whose PR 33722 moved /usr/local/cuda/lib64 last and PR 60841 brought
# versioned names; and from the rules of the loader, by which torch finds its libraries.
_LOADERS = ("LD_LIBRARY_PATH", "wheel", "cache")
_PADDLE_BEFORE_2_2 = _Order(
    ("system", *_LOADERS),
    is_versioned=False,
    caveat="Before 2.2 that folder is hard-coded to come first, and no environment variable changes that",
)
_PADDLE_2 = _Order((*_LOADERS, "system"), is_versioned=False, caveat="FLAGS_cudnn_dir is not read")
_PADDLE_3 = _Order(("wheel", "LD_LIBRARY_PATH", "cache", "system"))
_TORCH = _Order(("LD_PRELOAD", *_LOADERS))


class Seen(BaseModel):
    place: str
    path: Path
    real: Path
    version: str | None


class Search(BaseModel):
    """What the probe cudnn_search.py prints."""

    framework: str
    version: str
    folder: Path
    prefix: Path
    cuda: str | None
    built_for: str | None
    loaded: Path | None
    loaded_version: str | None
    candidates: list[Seen]

    def suits(self, version: str | None) -> bool:
        found, built = _major_and_minor(version or "0"), _major_and_minor(self.built_for or "0")
        return version is not None and found[0] == built[0] and found >= built

    @property
    def ignores_variables(self) -> bool:
        return self._order is _PADDLE_BEFORE_2_2

    @property
    def opens(self) -> str:
        suffix = f".{_major_and_minor(self.built_for or '0')[0]}" if self._order.is_versioned else ""
        return f"libcudnn.so{suffix}"

    @property
    def best(self) -> Seen | None:
        """The one that should load: the environment's own, if that will do."""
        suitable = [seen for seen in self.candidates if self.suits(seen.version)]
        return min(
            suitable, key=lambda seen: (seen.place != "wheel", seen.place != "environment"), default=None
        )

    @property
    def _order(self) -> _Order:
        if self.framework == "torch":
            return _TORCH
        release = _major_and_minor(self.version)
        if release >= (3, 0) or release == (0, 0):
            return _PADDLE_3
        return _PADDLE_2 if release >= (2, 2) else _PADDLE_BEFORE_2_2

    def listing(self) -> tuple[Candidate, ...]:
        """Each file once, in the order of the search."""
        ranked = [*self._order.places, *_WHERE]
        places: dict[Path, dict[str, Seen]] = {}
        for seen in sorted(self.candidates, key=lambda seen: ranked.index(seen.place)):
            places.setdefault(seen.real, {}).setdefault(seen.place, seen)
        found = [
            Candidate(
                str(real),
                next(iter(at.values())).version,
                join_words(_WHERE[p] for p in at),
                real == self.loaded,
            )
            for real, at in places.items()
        ]
        if self.loaded and self.loaded not in places:
            found.insert(
                0, Candidate(str(self.loaded), self.loaded_version, "none of the usual places", True)
            )
        return tuple(found)

    def explanation(self) -> str:
        order, subject = self._order, f"{self.framework} {self.version}"
        in_reach = [
            seen
            for place in order.places
            for seen in self.candidates
            if seen.place == place
            and seen.version
            and (seen.path.name == self.opens or place == "LD_PRELOAD")
        ]
        outcome = f"cuDNN {self.loaded_version} loaded" if self.loaded else "No cuDNN loaded"
        sentences = [f"{outcome}; {subject} was built for {self.built_for}"]
        searched = f"It looks for {self.opens} in {', then '.join(_WHERE[place] for place in order.places)}"
        if self.loaded is None:
            sentences.append(f"{searched}, and finds none that loads")
        elif in_reach and in_reach[0].real == self.loaded:
            sentences.append(f"{searched}; the first that it finds is {in_reach[0].path}")
        else:
            sentences.append(
                f"It is {self.loaded}, to which a setting or a path built into a library leads first"
            )
        best = self.best
        if best and best.real != self.loaded and not self.suits(self.loaded_version):
            if any(seen.real == best.real for seen in in_reach):
                fate = "comes later"
            elif any(seen.real == best.real and seen.place in order.places for seen in self.candidates):
                fate = f"is not named {self.opens}"
            else:
                fate = "is not in any of those places"
            sentences.append(f"cuDNN {best.version} in {best.path.parent} would do, but {fate}")
            is_relevant = self.loaded is not None or not self.ignores_variables
            sentences += [order.caveat] if order.caveat and is_relevant else []
        return ". ".join(sentences) + "."


def _major_and_minor(version: str) -> tuple[int, int]:
    parts = [int(part) for part in version.split(".")[:2] if part.isdigit()]
    return parts[0] if parts else 0, parts[1] if len(parts) > 1 else 0
