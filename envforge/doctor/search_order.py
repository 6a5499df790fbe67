"""Why a framework loaded the cuDNN that it did."""

from pathlib import Path

from pydantic import BaseModel

from envforge.common.text import join_words
from envforge.doctor.findings import Candidate
from envforge.frameworks import FRAMEWORKS
from envforge.frameworks.base import CudnnSearchOrder

_WHERE = {
    "LD_PRELOAD": "LD_PRELOAD",
    "LD_LIBRARY_PATH": "LD_LIBRARY_PATH",
    "wheel": "the wheel's own folders",
    "cache": "the system's library cache",
    "system": "/usr/local/cuda/lib64",
    "environment": "the environment's lib folder",
    "elsewhere": "another CUDA installation",
}


class CudnnFile(BaseModel):
    place: str
    path: Path
    real: Path
    version: str | None


class CudnnSearch(BaseModel):
    """What the probe cudnn_search.py prints."""

    framework: str
    version: str
    folder: Path
    prefix: Path
    cuda: str | None
    built_for: str | None
    loaded: Path | None
    loaded_version: str | None
    candidates: list[CudnnFile]

    def suits(self, version: str | None) -> bool:
        found, built = _major_and_minor(version or "0"), _major_and_minor(self.built_for or "0")
        return version is not None and found[0] == built[0] and found >= built

    @property
    def ignores_variables(self) -> bool:
        return self._order.ignores_variables

    @property
    def opens(self) -> str:
        suffix = f".{_major_and_minor(self.built_for or '0')[0]}" if self._order.is_versioned else ""
        return f"libcudnn.so{suffix}"

    @property
    def best(self) -> CudnnFile | None:
        """The one that should load: the environment's own, if that will do."""
        suitable = [seen for seen in self.candidates if self.suits(seen.version)]
        return min(
            suitable, key=lambda seen: (seen.place != "wheel", seen.place != "environment"), default=None
        )

    @property
    def _order(self) -> CudnnSearchOrder:
        return FRAMEWORKS[self.framework].cudnn_search_order(_major_and_minor(self.version))

    def listing(self) -> tuple[Candidate, ...]:
        """Each file once, in the order of the search."""
        ranked = [*self._order.places, *_WHERE]
        places: dict[Path, dict[str, CudnnFile]] = {}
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
        places = ", then ".join(_WHERE[place] for place in order.places)
        searched = f"{self.framework} looks for {self.opens} in {places}"
        if self.loaded is None:
            sentences.append(f"{searched}, and finds none that loads")
        elif in_reach and in_reach[0].real == self.loaded:
            sentences.append(f"{searched}; the first that it finds is {in_reach[0].path}")
        else:
            sentences.append(
                f"The loaded file is {self.loaded}, because a setting or a path built into a library "
                "points there"
            )
        best = self.best
        if best and best.real != self.loaded and not self.suits(self.loaded_version):
            if any(seen.real == best.real for seen in in_reach):
                fate = "comes later"
            elif any(seen.real == best.real and seen.place in order.places for seen in self.candidates):
                fate = f"is not named {self.opens}"
            else:
                fate = "is not in any of those places"
            sentences.append(f"cuDNN {best.version} in {best.path.parent} would work, but {fate}")
            is_relevant = self.loaded is not None or not self.ignores_variables
            sentences += [order.caveat] if order.caveat and is_relevant else []
        return ". ".join(sentences) + "."


def _major_and_minor(version: str) -> tuple[int, int]:
    parts = [int(part) for part in version.split(".")[:2] if part.isdigit()]
    return parts[0] if parts else 0, parts[1] if len(parts) > 1 else 0
