"""Running part of a test as an ordinary user, for whom permissions hold."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

USER = 54321


@contextlib.contextmanager
def users_folder():
    """pytest's own folders are closed to other users."""
    folder = Path(tempfile.mkdtemp()).resolve()
    try:
        if os.geteuid() == 0:
            os.chown(folder, USER, USER)
        yield folder
    finally:
        for inner, names, _ in os.walk(folder):
            for name in names:
                Path(inner, name).chmod(0o700)
        shutil.rmtree(folder)


@contextlib.contextmanager
def as_ordinary_user():
    """Also for the programs that it starts. Only root has anything to give up."""
    if os.geteuid() != 0:
        yield
        return
    os.setresgid(USER, USER, 0)
    os.setresuid(USER, USER, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)
        os.setresgid(0, 0, 0)
