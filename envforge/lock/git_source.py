"""Asking a repository for one commit."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from envforge.common.git import commit_of, git
from envforge.common.secrets import redacted
from envforge.common.text import last_lines
from envforge.errors import HostError, InputError
from envforge.host.settings import NETWORK_REMEDY, Settings


def _online(folder: Path, settings: Settings, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    if not shutil.which("git"):
        raise HostError("git is needed to lock a source that comes from a repository", "Install git.")
    variables = {**settings.client_variables(), "GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1"}
    return git(folder, *arguments, variables=variables)


def _fault(result: subprocess.CompletedProcess[bytes]) -> str | None:
    return redacted(last_lines(result.stderr.decode(errors="replace"), 3)) if result.returncode else None


def check_out(url: str, ref: str | None, folder: Path, settings: Settings) -> str:
    """Returns the commit."""

    def fault(*arguments: str) -> str | None:
        return _fault(_online(folder, settings, *arguments))

    fault("init", "--quiet")
    wanted = "FETCH_HEAD"
    # A shortened commit, or a plain web server, takes the whole history.
    if fault("fetch", "--depth=1", url, ref or "HEAD") is not None:
        wanted = ref or "default"
        refs = ["+refs/heads/*:refs/remotes/*"] if ref else ["HEAD:refs/remotes/default"]
        if (text := fault("fetch", "--tags", url, *refs)) is not None:
            raise HostError(f"cannot fetch {url}", text, NETWORK_REMEDY.format("git_mirrors"))
    if not (commit := commit_of(folder, wanted)):
        raise InputError(
            f"{url} has no branch, tag or commit `{ref}`", "Check the spelling of the reference."
        )
    if (text := fault("checkout", "--quiet", commit)) is not None:
        raise HostError(f"cannot check out {url}", text, "Check the free disk space.")
    return commit


def remote_commit(url: str, ref: str, settings: Settings) -> str:
    """Without fetching, as a framework's history takes gigabytes."""
    if re.fullmatch(r"[0-9a-fA-F]{40}", ref):
        return ref.lower()
    names = [
        prefix + ref + peel for prefix in ("", "refs/", "refs/tags/", "refs/heads/") for peel in ("^{}", "")
    ]
    with tempfile.TemporaryDirectory() as empty:
        result = _online(Path(empty), settings, "ls-remote", url, *names)
    if (text := _fault(result)) is not None:
        raise HostError(f"cannot reach {url}", text, NETWORK_REMEDY.format("git_mirrors"))
    commits = {name: commit for commit, name in map(str.split, result.stdout.decode().splitlines())}
    if found := next((commits[name] for name in names if name in commits), None):
        return found
    raise InputError(
        f"{url} has no branch or tag `{ref}`", "Set `ref` to a branch, a tag, or all 40 digits of a commit."
    )
