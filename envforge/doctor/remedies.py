"""What a user can do, without root, to have the right libraries load."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from shlex import quote

from envforge.common.hashing import digest
from envforge.common.versions import major, minor
from envforge.doctor.search_order import CudnnSearch
from envforge.explain.match import explain_text
from envforge.plan.cuda import pinning_package

# Not all of a lib folder: on LD_LIBRARY_PATH, conda's ncurses and OpenSSL would break bash and git.
_BESIDE_CUDNN = ("cublas", "cudart", "cufft", "curand", "cusolver", "cusparse", "nccl", "nvjpeg", "nvrtc")


@dataclass(frozen=True)
class Remedy:
    text: str = ""
    commands: tuple[str, ...] = ()
    only_links: bool = False
    """Whether it touches nothing but its folder of links and the shell's variables, and so can be tried."""


def link_folder(prefix: Path) -> Path:
    if os.access(prefix, os.W_OK) and prefix not in (Path("/usr"), Path("/usr/local")):
        return prefix / "library-links"
    return Path.home() / ".local/lib" / f"library-links-{digest(str(prefix))[:6]}"


def for_fault(fault: str, prefix: Path) -> Remedy:
    """For a framework that does not import or work, or a C++ runtime that is too old."""
    missing = re.search(r"(lib[\w+-]+\.so[.\d]*): cannot open shared object", fault)
    if missing and (library := prefix / "lib" / missing[1]).exists():
        folder = link_folder(prefix)
        commands = (f"mkdir -p {_q(folder)}", f"ln -sf {_q(library)} {_q(folder)}/", _export(folder))
        return Remedy(
            f"The environment has {missing[1]}, but the loader does not look there. Run these commands:",
            commands,
        )
    if missing and missing[1].startswith("libgomp"):
        return Remedy("Install conda-forge's `libgomp` in the environment, and run the doctor again.")
    return Remedy(" ".join(f"{one.cause} {one.remedy}" for one in explain_text(fault)))


def for_libraries(search: CudnnSearch, python: str, folder: Path) -> Remedy:
    best = search.best
    if best is None:
        return _installing(search, python)
    own = search.prefix / "lib"
    patterns = [f"{_q(own)}/lib{name}*.so*" for name in _BESIDE_CUDNN if any(own.glob(f"lib{name}*.so*"))]
    if any((wheels := search.folder.parent / "nvidia").glob("*/lib/lib*.so*")):
        patterns = [f"{_q(wheels)}/*/lib/lib*.so*"]
    links = [f"mkdir -p {_q(folder)}"]
    if patterns:
        links.append(f"ln -sf {' '.join(patterns)} {_q(folder)}/")
    links += [
        f"ln -sf {_q(best.real.parent)}/libcudnn*.so* {_q(folder)}/",
        f"ln -sf {_q(best.real)} {_q(folder / search.opens)}",
    ]
    if search.ignores_variables:
        return _telling_old_paddle(search, python, folder, links)
    if any(seen.place == "LD_PRELOAD" for seen in search.candidates):
        links.append("unset LD_PRELOAD")
    return Remedy(
        f"Put a folder of links to cuDNN {best.version} and the environment's CUDA libraries first in the "
        "search path. To keep this fix, add the last command to your shell's start-up file.",
        (*links, _export(folder)),
        only_links=True,
    )


def _telling_old_paddle(search: CudnnSearch, python: str, folder: Path, links: list[str]) -> Remedy:
    """Its loader has an option that outranks the hard-coded folder, but reads options only on import."""
    start_up = search.folder / "fluid/__init__.py"
    if not os.access(start_up.parent, os.W_OK):
        install = f"-m pip install --user --ignore-installed --no-deps paddlepaddle-gpu=={search.version}"
        return Remedy(
            "The fix changes one line of Paddle, but you cannot write to this copy of Paddle. "
            "Install your own copy, and run the doctor again.",
            (f"{quote(python)} {install}",),
        )
    options = "".join(f"{f'--{name}={folder}'!a}, " for name in ("cudnn_dir", "cuda_dir"))
    replacement = re.sub(r"[\\&|]", r"\\\g<0>", options)
    script = rf's|init_gflags(\["--tryfromenv|init_gflags([{replacement}"--tryfromenv|'
    return Remedy(
        "Make Paddle give the right folder to its library loader. This changes one line of Paddle, "
        "and keeps the old file as __init__.py.orig.",
        (*links, f"sed -i.orig {quote(script)} {_q(start_up)}"),
    )


def _installing(search: CudnnSearch, python: str) -> Remedy:
    built = str(search.built_for)
    versions = f">={minor(built)},<{int(major(built)) + 1}"
    if (search.prefix / "conda-meta").is_dir() and not (search.folder.parent / "nvidia").is_dir():
        packages = f"{quote(f'cudnn{versions}')} {pinning_package(str(search.cuda))}={search.cuda}"
        command = f"conda install --prefix {_q(search.prefix)} --override-channels -c conda-forge {packages}"
    else:
        command = (
            f"{quote(python)} -m pip install {quote(f'nvidia-cudnn-cu{major(str(search.cuda))}{versions}')}"
        )
    return Remedy("No suitable cuDNN was found. Install cuDNN, and run the doctor again.", (command,))


def _export(folder: Path) -> str:
    return f'export LD_LIBRARY_PATH={_q(folder)}"${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}"'


def _q(path: Path) -> str:
    return quote(str(path))
