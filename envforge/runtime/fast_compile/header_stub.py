"""A stub of a precompiled header, with which a source is preprocessed in a moment for ccache's key.

A header leaves two things behind in the preprocessor: its macros, and the `#pragma once` files that it has
read. The stub has those macros in one file, and an empty file under the name of each of those headers.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

_ONCE = re.compile(rb"^[ \t]*#[ \t]*pragma[ \t]+once\b", re.MULTILINE)
_ENTERED = re.compile(rb'^# 1 "(.*)" 1\b', re.MULTILINE)


@dataclass(frozen=True)
class HeaderStub:
    folder: Path

    @property
    def _macros(self) -> Path:
        return self.folder / "macros.h"

    @property
    def _empty_headers(self) -> Path:
        return self.folder / "include"

    @property
    def _read_once(self) -> Path:
        return self.folder / "read-once"

    @property
    def files(self) -> list[str]:
        return [str(self._macros), str(self._read_once)]

    def write(
        self,
        texts: Mapping[str, bytes],
        searched: Sequence[str],
        included: Sequence[str],
        macros: bytes,
    ) -> None:
        """`texts` are the files that the header read. `macros` are directives that give its macros."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self._empty_headers.mkdir(parents=True)
        once = {os.path.normpath(file) for file, text in texts.items() if _ONCE.search(text)}
        folders = [Path(os.path.normpath(folder)) for folder in searched]
        for file in map(Path, once):
            for name in (file.relative_to(folder) for folder in folders if file.is_relative_to(folder)):
                found = next(folder / name for folder in folders if (folder / name).is_file())
                # A project that has a header under one of the included names does not get here.
                if found == file and name.parts[0] in included:
                    (self._empty_headers / name).parent.mkdir(parents=True, exist_ok=True)
                    (self._empty_headers / name).touch()
        self._macros.write_bytes(b"#pragma GCC system_header\n" + macros)
        self._read_once.write_bytes(b"\n".join(os.fsencode(os.path.realpath(file)) for file in once))

    def preprocess(
        self, compiler: str, arguments: Sequence[str]
    ) -> subprocess.CompletedProcess[bytes] | None:
        """None if the result may differ from that with the real header."""
        ours = [f"-I{self._empty_headers}", "-imacros", str(self._macros)]
        result = subprocess.run([compiler, *ours, *arguments], capture_output=True)
        # `#include "name"` finds a file beside the including file, and so passes the empty one.
        entered = {os.path.realpath(file) for file in _ENTERED.findall(result.stdout)}
        is_exact = not result.returncode and entered.isdisjoint(self._read_once.read_bytes().splitlines())
        # ccache would take a file that was written during its run for an edit, and would keep nothing.
        result.stdout = re.sub(rb'(?m)^# \d+ "%s/.*' % re.escape(bytes(self.folder)), b"", result.stdout)
        return result if is_exact else None
